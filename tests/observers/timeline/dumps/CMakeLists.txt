recfn_add_gtest(flight_recorder_test
  SOURCES dumps_test.cpp rings_test.cpp
  LIBRARIES recfn::recfn)

# Sanitizers have their own handlers and their own malloc.
if(WIN32 OR RECFN_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

include(../../../readers/python_tests.cmake)
recfn_add_program(crashing_program SOURCES crashing_program.cpp LIBRARIES recfn::recfn)
recfn_add_unittest(readers.crash_dumps
  RECFN_CRASHING_PROGRAM=$<TARGET_FILE:crashing_program>
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/readers)
