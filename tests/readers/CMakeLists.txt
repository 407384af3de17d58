# Real readers open what recfn saves. They are other people's programs, so a sanitizer adds nothing.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "recfn: no Python 3.10 or later, so the tests with real readers are left out")
  return()
endif()

recfn_add_program(save_described SOURCES save_described.cpp LIBRARIES recfn::recfn)

foreach(reader perfetto promtool report text)
  add_test(NAME readers.${reader}
    COMMAND Python3::Interpreter -B -m unittest -v test_${reader}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(readers.${reader} PROPERTIES
    ENVIRONMENT RECFN_SAVE_DESCRIBED=$<TARGET_FILE:save_described>
    LABELS readers
    SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
    TIMEOUT 300)
endforeach()
