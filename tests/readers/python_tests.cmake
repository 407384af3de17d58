find_package(Python3 3.10 COMPONENTS Interpreter)

# recfn_add_unittest(<label>.<module> <VARIABLE=value>...): runs test_<module>.py of the calling
# directory. Without Python it skips, or fails if RECFN_NO_SKIP is 1.
function(recfn_add_unittest test)
  string(REPLACE "." ";" parts ${test})
  list(GET parts 0 label)
  list(GET parts 1 module)
  if(Python3_FOUND)
    add_test(NAME ${test} COMMAND Python3::Interpreter -B -m unittest -v test_${module}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  else()
    add_test(NAME ${test} COMMAND sh -c
      [[echo "Python 3.10 or later is missing" && test "$RECFN_NO_SKIP" != 1 && exit 77]])
  endif()
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "RECFN_SYSTEM=${RECFN_SYSTEM};RECFN_HAS_GLIBC=$<BOOL:${RECFN_HAS_GLIBC}>;${ARGN}"
    LABELS ${label}
    SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
    SKIP_RETURN_CODE 77
    TIMEOUT 300)
endfunction()
