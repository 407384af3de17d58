# Checks that run g++ and clang++ themselves, and so say nothing about this build's own flags.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

function(recfn_add_portability_check check compiler)
  recfn_add_script_test(compile.${check}.${compiler} check.sh ${check} ${compiler} ${ARGN})
  set_tests_properties(compile.${check}.${compiler} PROPERTIES ENVIRONMENT CMAKE=${CMAKE_COMMAND})
endfunction()

recfn_add_portability_check(the_disabled_target_needs_nothing gcc)
foreach(compiler g++ clang++)
  recfn_add_portability_check(a_copy_of_the_c_header_vanishes_from_c89_on ${compiler})
  recfn_add_portability_check(a_copy_of_the_cpp_header_vanishes_from_cpp11_on ${compiler})
  if(RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=")
    recfn_add_portability_check(enabled_guards_work_in_constexpr_functions ${compiler}
      $<TARGET_FILE_DIR:recfn>)
  endif()
endforeach()
