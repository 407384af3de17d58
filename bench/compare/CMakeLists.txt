# The builds that compare_bench.py compares. Only `./dev bench` links them all.
if(NOT RECFN_BUILD_COMMAND OR CMAKE_CROSSCOMPILING OR RECFN_SANITIZE)
  return()
endif()
recfn_need_benchmark()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(suite_code OBJECT suite.cpp)
target_link_libraries(suite_code PUBLIC benchmark::benchmark)
recfn_enable_warnings(suite_code)
add_custom_target(compare_bench)
add_dependencies(compare_bench recfn_command)

# Each iteration makes <calls> calls, and the kernels are <padding> bytes further on. Further
# arguments are the program's compile options.
function(recfn_add_compared_build name main calls padding)
  recfn_add_program(suite_${name} SOURCES kernels.cpp LIBRARIES suite_code ${main})
  target_compile_definitions(suite_${name} PRIVATE CALLS=${calls} PADDING="${padding}")
  target_compile_options(suite_${name} PRIVATE ${ARGN})
  set_target_properties(suite_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(compare_bench suite_${name})
endfunction()

recfn_add_compared_build(old benchmark::benchmark_main 100 64)
recfn_add_compared_build(copy benchmark::benchmark_main 100 64)
recfn_add_compared_build(3_slower benchmark::benchmark_main 103 64)
recfn_add_compared_build(linked recfn::benchmark_main 100 64)
recfn_add_compared_build(linked_1_slower recfn::benchmark_main 101 64)

# Without function sections the kernels move together, as in a library that is built elsewhere.
foreach(kind sections no_sections)
  set(option $<$<STREQUAL:${kind},no_sections>:-fno-function-sections>)
  recfn_add_compared_build(${kind} benchmark::benchmark_main 100 64 ${option})
  recfn_add_compared_build(${kind}_moved_16 benchmark::benchmark_main 100 80 ${option})
  recfn_add_compared_build(${kind}_moved_32 benchmark::benchmark_main 100 96 ${option})
  recfn_add_compared_build(${kind}_moved_5_slower benchmark::benchmark_main 105 112 ${option})
  foreach(build "" _moved_16 _moved_32 _moved_5_slower)
    recfn_add_layouts(suite_${kind}${build})
    add_dependencies(compare_bench suite_${kind}${build}_layouts)
  endforeach()
endforeach()

# Every build compiles it, so that it cannot rot. ../against links it.
add_library(hot_paths_code OBJECT ../against/hot_paths.cpp)
target_link_libraries(hot_paths_code PRIVATE recfn::recfn benchmark::benchmark)
recfn_enable_warnings(hot_paths_code)
