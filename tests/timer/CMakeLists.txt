recfn_need_json()

recfn_add_gtest(timer_test
  SOURCES
    compare_test.cpp
    files_test.cpp
    google_results_test.cpp
    paired_test.cpp
    rare_calls_test.cpp
    reader_limits_test.cpp
    stopping_rules_test.cpp
    timer_test.cpp
    vectors_test.cpp
  LIBRARIES recfn::timer nlohmann_json::nlohmann_json)
target_compile_definitions(timer_test PRIVATE
  RECFN_TIMER_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data" RECFN_TEST_LOCALES="${locales}")

if(NOT WIN32)
  target_sources(timer_test PRIVATE terminal_test.cpp)
endif()

if(RECFN_SANITIZE)
  return()
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  target_compile_definitions(timer_test PRIVATE RECFN_TEST_MEMORY_CAP)
endif()

foreach(level O0 O2)
  recfn_add_program(barrier_check_${level} SOURCES barrier_check.cpp LIBRARIES recfn::timer Threads::Threads)
  target_compile_options(barrier_check_${level} PRIVATE -${level} -fno-exceptions -fno-rtti)
endforeach()
recfn_add_run_test(timer.barrier_unoptimised barrier_check_O0 PRINTS "0 failures, warned")
recfn_add_run_test(timer.barrier barrier_check_O2 PRINTS "0 failures, no warning")

# The barrier is inline assembly, which each compiler treats in its own way.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CROSSCOMPILING AND RECFN_LIBRARY_TYPE STREQUAL "SHARED"
   AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  recfn_add_script_test(timer.barrier_under_clang barrier_under_clang.sh $<TARGET_FILE:recfn_timer>)
endif()
