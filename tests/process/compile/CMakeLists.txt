# Checks that run g++ and clang++ themselves. See check.sh.

function(recfn_add_compile_check check compiler)
  recfn_add_script_test(compile.${check}.${compiler} check.sh ${check} ${compiler} ${ARGN})
endfunction()

foreach(compiler g++ clang++)
  recfn_add_compile_check(every_form_compiles_beside_every_header ${compiler})
  recfn_add_compile_check(disabled_guards_need_no_library ${compiler})
  recfn_add_compile_check(c_guards_are_c99_and_vanish_when_disabled ${compiler})
  recfn_add_compile_check(guards_need_only_the_frozen_abi ${compiler})
  recfn_add_compile_check(misuse_does_not_compile ${compiler})
  recfn_add_compile_check(guards_bring_no_stack_canary ${compiler})
endforeach()

# The other two pairs of compiler and standard get all the headers at once, above.
recfn_add_compile_check(each_header_stands_alone g++ c++17)
recfn_add_compile_check(each_header_stands_alone clang++ c++20)

# The build's own compiler has built these programs already.
if(RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=")
  set(other clang++)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    set(other g++)
  endif()
  recfn_add_compile_check(plugins_and_coroutines_work ${other} $<TARGET_FILE_DIR:recfn>)
endif()
