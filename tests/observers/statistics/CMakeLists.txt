recfn_add_gtest(statistics_test
  SOURCES agreement_test.cpp budget_test.cpp statistics_test.cpp threads_test.cpp
          ${PROJECT_SOURCE_DIR}/src/observers/statistics/budget.cpp
  LIBRARIES recfn::recfn)
target_compile_definitions(statistics_test PRIVATE SANITIZED=${RECFN_SANITIZED})
