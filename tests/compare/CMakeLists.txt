# The command has one thread, so ThreadSanitizer would find nothing.
if(NOT TARGET recfn_compare OR RECFN_SANITIZE STREQUAL "thread")
  return()
endif()
recfn_need_zlib()
recfn_add_gtest(compare_builds_test
  SOURCES launches_test.cpp layouts_test.cpp readings_test.cpp time_limits_test.cpp
    $<TARGET_OBJECTS:recfn> $<TARGET_OBJECTS:recfn_timer>
  LIBRARIES recfn_compare ZLIB::ZLIB ${CMAKE_DL_LIBS})
add_dependencies(compare_builds_test recfn recfn_timer)

if(CMAKE_CROSSCOMPILING OR CMAKE_DISABLE_FIND_PACKAGE_benchmark)
  return()
endif()
include(../readers/python_tests.cmake)
recfn_need_benchmark()
add_library(compare_suite OBJECT suite.cpp)
target_link_libraries(compare_suite PUBLIC benchmark::benchmark)
recfn_enable_warnings(compare_suite)
recfn_add_program(compare_unmodified LIBRARIES compare_suite benchmark::benchmark_main)
recfn_add_program(compare_linked LIBRARIES compare_suite recfn::benchmark_main)
recfn_add_program(compare_timers SOURCES timers.cpp LIBRARIES recfn::timer)
recfn_add_unittest(compare.compare
  RECFN_COMMAND=$<TARGET_FILE:recfn_command>
  RECFN_UNMODIFIED=$<TARGET_FILE:compare_unmodified>
  RECFN_LINKED=$<TARGET_FILE:compare_linked>
  RECFN_TIMERS=$<TARGET_FILE:compare_timers>
  RECFN_JOB=$<TARGET_FILE:cli_job>
  RECFN_SANITIZED=${sanitized})
