recfn_need_fmt()
recfn_need_json()

recfn_add_library(recfn_timer timer)
set_target_properties(recfn_timer PROPERTIES OUTPUT_NAME recfn-timer)
target_sources(recfn_timer PRIVATE
  block_size.cpp
  checks.cpp
  csv.cpp
  files.cpp
  google_results.cpp
  input_file.cpp
  json_reader.cpp
  json_writer.cpp
  markdown.cpp
  measurement.cpp
  paired.cpp
  paired_means.cpp
  report.cpp
  runner.cpp
  serve.cpp
  svg.cpp
  table.cpp
  terminal_table.cpp
  text.cpp
  timer.cpp)
target_link_libraries(recfn_timer PRIVATE
  ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:fmt::fmt-header-only>
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
