if(NOT TARGET recfn::allocations)
  return()
endif()
recfn_add_gtest(measures_test
  SOURCES allocations_test.cpp cpu_test.cpp results_test.cpp
  LIBRARIES recfn::allocations recfn::recfn recfn::timer)

if(RECFN_BUILD_COMMAND AND NOT CMAKE_CROSSCOMPILING AND NOT RECFN_SANITIZE)
  include(../readers/python_tests.cmake)
  recfn_add_program(allocating_job SOURCES allocating_job.cpp LIBRARIES recfn::recfn)
  add_library(allocating_plugin MODULE allocating_plugin.cpp)
  recfn_enable_warnings(allocating_plugin)
  recfn_add_unittest(measures.command
    RECFN_COMMAND=$<TARGET_FILE:recfn_command> RECFN_JOB=$<TARGET_FILE:allocating_job>
    RECFN_HOOK=$<TARGET_FILE:recfn_allocations> RECFN_PLUGIN=$<TARGET_FILE:allocating_plugin>
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/readers)
endif()
