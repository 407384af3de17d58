recfn_need_fmt()
recfn_need_rapidjson()
recfn_need_zlib()

# The report's page, style and script become lists of characters, since compilers limit the length
# of a string literal. Editing one makes the next build generate them again.
function(recfn_join_report_files variable)
  set(joined "")
  foreach(name ${ARGN})
    set(file ${CMAKE_CURRENT_SOURCE_DIR}/report/${name})
    file(READ ${file} text HEX)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," joined "${joined}")
  string(REPLACE "'\\x0a'," "'\\x0a',\n" joined "${joined}")
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()
recfn_join_report_files(report_html report.html)
recfn_join_report_files(report_css report.css)
# The script's files share one scope, and run in this order.
recfn_join_report_files(report_js
  script/text.js script/elements.js script/data.js script/trees.js script/tracks.js
  script/heading.js script/search.js script/flame.js script/histogram.js script/table.js
  script/details.js script/timeline_canvas.js script/timeline.js script/main.js)
configure_file(report/report_files.hpp.in generated/report_files.hpp @ONLY)

target_sources(recfn PRIVATE
  annotations.cpp distortion.cpp formats.cpp job_files.cpp listing.cpp save.cpp timeline.cpp
  chrome_json/chrome_json.cpp chrome_json/gzip.cpp
  csv/csv.cpp
  diff/diff_html.cpp diff/diff_json.cpp diff/diff_save.cpp diff/diff_tables.cpp
  folded/folded.cpp
  json/summary_fields.cpp json/summary_json.cpp json/summary_reader.cpp
  perfetto/perfetto.cpp
  prometheus/prometheus.cpp
  report/call_filter.cpp report/html.cpp report/merged_calls.cpp report/row_index.cpp
  report/task_tree.cpp report/timeline_json.cpp
  table/table.cpp)
target_sources(recfn PRIVATE
  chrome_json/chrome_events.cpp chrome_json/chrome_reader.cpp chrome_json/read_real.cpp
  perfetto/exact_reader.cpp perfetto/perfetto_reader.cpp perfetto/release_1_reader.cpp
  reading/gunzip.cpp reading/input.cpp reading/load.cpp reading/merge_traces.cpp
  reading/nesting.cpp reading/trace_assembler.cpp)
target_include_directories(recfn PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(recfn PRIVATE
  $<BUILD_INTERFACE:fmt::fmt-header-only>
  $<BUILD_INTERFACE:recfn::rapidjson>
  $<BUILD_INTERFACE:ZLIB::ZLIB>)
