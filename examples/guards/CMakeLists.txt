recfn_add_example(hello_guards SOURCES hello_guards.cpp LIBRARIES recfn::recfn
  PRINTS "count_primes took [0-9]+ us")
recfn_add_example(guard_forms SOURCES guard_forms.cpp LIBRARIES recfn::recfn
  PRINTS "db/query table=users.*read bytes=5.*default/queue length value=3")
recfn_add_example(thread_pool SOURCES thread_pool.cpp LIBRARIES recfn::recfn
  PRINTS "4 of 4 tasks are children of the request")
recfn_add_example(slow_queries SOURCES slow_queries.cpp LIBRARIES recfn::recfn
  PRINTS "about [0-9]+ of 100000 queries")
recfn_add_example(constexpr_guard SOURCES constexpr_guard.cpp LIBRARIES recfn::disabled PRINTS 6765)
set_target_properties(constexpr_guard PROPERTIES CXX_STANDARD 11)
if(RECFN_TEST_SINGLE_HEADER)  # That needs C++17.
  target_include_directories(constexpr_guard BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/include)
endif()

recfn_add_example(words SOURCES words.cpp LIBRARIES recfn::recfn PRINTS "sort +100 .*make_words +100 ")
recfn_add_example(operators SOURCES operators.cpp LIBRARIES recfn::recfn PRINTS "modulo +100 ")
if(RECFN_BUILD_TESTS)
  set_tests_properties(example.words example.operators PROPERTIES ENVIRONMENT RECFN=summary)
endif()
