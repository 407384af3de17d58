enable_language(C)
recfn_add_example(count_words SOURCES count_words.c LIBRARIES recfn::recfn
  PRINTS "import +100 .*count_words +100 ")
set_target_properties(count_words PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
if(RECFN_BUILD_TESTS)
  set_tests_properties(example.count_words PROPERTIES ENVIRONMENT RECFN=summary)
endif()
