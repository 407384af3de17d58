foreach(name word_count word_count_fixed)
  recfn_add_example(${name} SOURCES word_count.cpp LIBRARIES recfn::recfn ARGS 2
    PRINTS "document +2 .*count_distinct +2 ")
  if(RECFN_BUILD_TESTS)
    set_tests_properties(example.${name} PROPERTIES ENVIRONMENT RECFN=summary)
  endif()
endforeach()
target_compile_definitions(word_count_fixed PRIVATE USE_HASH_MAP)
