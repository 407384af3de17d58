recfn_add_example(statistics_example SOURCES basic.cpp LIBRARIES recfn::recfn
  PRINTS "parse ran 1000 times")
recfn_add_example(budget_example SOURCES budget.cpp LIBRARIES recfn::recfn
  PRINTS "batch: 20 calls, exact")
