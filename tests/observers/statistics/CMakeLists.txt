recfn_add_gtest(statistics_test
  SOURCES agreement_test.cpp ../budget/budget_test.cpp ../budget/controller_test.cpp
          doubtful_figures_test.cpp names_test.cpp statistics_test.cpp threads_test.cpp
  LIBRARIES recfn::recfn)
recfn_reach_private(statistics_test observers/budget/controller.cpp)
target_compile_definitions(statistics_test PRIVATE SANITIZED=${RECFN_SANITIZED})
