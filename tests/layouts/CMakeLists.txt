# It builds small programs of its own, which no flag of this build reaches.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  return()
endif()
include(../readers/python_tests.cmake)
recfn_add_unittest(layouts.layouts CMAKE=${CMAKE_COMMAND})
