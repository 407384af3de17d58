recfn_add_gtest(flight_recorder_test
  SOURCES dumps_test.cpp rings_test.cpp
  LIBRARIES recfn::recfn)

# Sanitizers have their own handlers and their own malloc.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT Python3_FOUND)
  return()
endif()

recfn_add_program(crashing_program SOURCES crashing_program.cpp LIBRARIES recfn::recfn)
add_test(NAME readers.crash_dumps
  COMMAND Python3::Interpreter -B -m unittest -v test_crash_dumps
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(readers.crash_dumps PROPERTIES
  ENVIRONMENT
    "RECFN_CRASHING_PROGRAM=$<TARGET_FILE:crashing_program>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/readers"
  LABELS readers
  SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
  TIMEOUT 300)
