# These build small programs of their own, which no flag of this build reaches.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  return()
endif()
include(../readers/python_tests.cmake)
recfn_add_unittest(layouts.layouts CMAKE=${CMAKE_COMMAND})

find_package(benchmark 1.7 QUIET)
if(benchmark_FOUND AND TARGET recfn_compare AND RECFN_INSTALL)
  set(ccache "")
  if(RECFN_CCACHE)
    set(ccache CMAKE_CXX_COMPILER_LAUNCHER=${RECFN_CCACHE})
  endif()
  recfn_add_unittest(layouts.ci_page CMAKE=${CMAKE_COMMAND} BUILD=${PROJECT_BINARY_DIR}
    benchmark_DIR=${benchmark_DIR} ${ccache})
endif()
