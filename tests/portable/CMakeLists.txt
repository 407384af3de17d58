# Programs that are built with the standard fallbacks, and linked to the ordinary libraries.
function(recfn_add_fallback_test name source library)
  recfn_add_program(${name} SOURCES ${source} LIBRARIES ${library} Threads::Threads)
  target_compile_definitions(${name} PRIVATE RECFN_NO_EXTENSIONS)
  target_compile_options(${name} PRIVATE -pedantic-errors)
  recfn_add_run_test(portable.${name} ${name} ${ARGN})
endfunction()

recfn_add_fallback_test(fallbacks fallbacks.cpp recfn::recfn)
recfn_add_fallback_test(fallbacks_in_c ${PROJECT_SOURCE_DIR}/examples/c/count_words.c recfn::recfn
  PRINTS "count_words +[0-9]")
set_target_properties(fallbacks_in_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
set_tests_properties(portable.fallbacks_in_c PROPERTIES ENVIRONMENT RECFN=summary)

if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

recfn_add_fallback_test(fallback_barrier ../timer/barrier_check.cpp recfn::timer PRINTS "^0 failures")

# Checks that run g++ and clang++ themselves.
function(recfn_add_portability_check check compiler)
  recfn_add_script_test(compile.${check}.${compiler} check.sh ${check} ${compiler} ${ARGN})
  set_tests_properties(compile.${check}.${compiler} PROPERTIES ENVIRONMENT CMAKE=${CMAKE_COMMAND})
endfunction()

recfn_add_portability_check(the_disabled_target_needs_nothing gcc)
recfn_add_portability_check(a_project_in_c_can_link_the_library gcc)
foreach(compiler g++ clang++)
  recfn_add_portability_check(a_copy_of_the_c_header_vanishes_from_c89_on ${compiler})
  recfn_add_portability_check(a_copy_of_the_cpp_header_vanishes_from_cpp11_on ${compiler})
  recfn_add_portability_check(the_fallbacks_hold_no_extension ${compiler})
  if(RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=")
    recfn_add_portability_check(enabled_guards_work_in_constexpr_functions ${compiler}
      $<TARGET_FILE_DIR:recfn>)
  endif()
endforeach()
