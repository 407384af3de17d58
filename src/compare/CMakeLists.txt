# Its source is compiled into each program that links it, against that program's Google Benchmark.
add_library(recfn_benchmark_main INTERFACE)
add_library(recfn::benchmark_main ALIAS recfn_benchmark_main)
set_target_properties(recfn_benchmark_main PROPERTIES EXPORT_NAME benchmark_main)
target_sources(recfn_benchmark_main INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/benchmark_main.cpp>)
target_link_libraries(recfn_benchmark_main INTERFACE $<TARGET_NAME_IF_EXISTS:benchmark::benchmark>)
if(RECFN_INSTALL)
  set(folder ${CMAKE_INSTALL_DATAROOTDIR}/recfn)
  target_sources(recfn_benchmark_main INTERFACE $<INSTALL_INTERFACE:${folder}/benchmark_main.cpp>)
  install(FILES benchmark_main.cpp DESTINATION ${folder})
  install(TARGETS recfn_benchmark_main EXPORT recfn-targets)
endif()

if(NOT RECFN_BUILD_COMMAND OR NOT RECFN_SYSTEM STREQUAL "linux")
  return()
endif()
recfn_need_fmt()
recfn_need_rapidjson()

# All of `recfn compare` but its flags. Programs that link it add both libraries' objects.
add_library(recfn_compare STATIC
  benchmarks.cpp commands.cpp json.cpp launch.cpp launch_evidence.cpp layout_evidence.cpp
  layout_intervals.cpp plot.cpp program.cpp readings.cpp sampling.cpp suite.cpp tables.cpp
  ../platform/linux/child_process.cpp)
target_compile_features(recfn_compare PUBLIC cxx_std_17)
target_include_directories(recfn_compare PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(recfn_compare PRIVATE fmt::fmt-header-only recfn::rapidjson)
recfn_enable_warnings(recfn_compare)
