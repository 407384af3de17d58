recfn_add_program(recording_bench SOURCES recording_bench.cpp ways.cpp
  LIBRARIES recfn::recfn recfn::timer recfn_bench_support ${CMAKE_DL_LIBS})
recfn_add_run_test(bench.recording recording_bench ARGS --scopes=2000,4000 --rounds=1 --time=0.05
  PRINTS "Fresh memory.*Warm memory.*FlightRecorder.*After the recording")

if(tracy_mode STREQUAL "always")
  target_sources(recording_bench PRIVATE tracy_way.cpp)
  target_link_libraries(recording_bench PRIVATE Tracy::TracyClient)
  target_compile_definitions(recording_bench PRIVATE RECFN_BENCH_HAS_TRACY)
else()
  message(STATUS "No Tracy client that always records was found: recording_bench runs without it")
endif()

# A module, loaded on request, because LTTng-UST looks for a session daemon as soon as it is loaded.
find_package(LTTngUST 2.13 QUIET)
if(LTTngUST_FOUND OR LTTNGUST_FOUND)
  add_library(recording_bench_lttng MODULE lttng_way.cpp)
  target_include_directories(recording_bench_lttng PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(recording_bench_lttng PRIVATE LTTng::UST)
  target_compile_definitions(recording_bench
    PRIVATE RECFN_BENCH_LTTNG_MODULE="$<TARGET_FILE:recording_bench_lttng>")
  add_dependencies(recording_bench recording_bench_lttng)
else()
  message(STATUS "LTTng-UST was not found: recording_bench runs without it")
endif()

if(TARGET recfn_dnnl)
  recfn_add_program(profiler_bench SOURCES profiler_bench.cpp locked_registry.cpp
    LIBRARIES recfn::recfn recfn::timer recfn_bench_support recfn_dnnl ${CMAKE_DL_LIBS})
  recfn_add_run_test(bench.profiler profiler_bench ARGS --sizes=1,32 --timings=2 --time=0.02
    PRINTS "loop.*32x32.*parallel.*32x32.*mutex")
else()
  message(STATUS "oneDNN was not found: profiler_bench is left out")
endif()
