if(NOT RECFN_BUILD_COMMAND OR CMAKE_CROSSCOMPILING)
  return()
endif()
include(../readers/python_tests.cmake)
recfn_add_program(cli_job SOURCES job.cpp LIBRARIES recfn::recfn)
recfn_add_unittest(cli.command
  RECFN_COMMAND=$<TARGET_FILE:recfn_command> RECFN_JOB=$<TARGET_FILE:cli_job>)
if(NOT RECFN_SANITIZE)
  recfn_add_unittest(cli.diff_page
    RECFN_COMMAND=$<TARGET_FILE:recfn_command> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/readers)
endif()
