recfn_add_program(statistics_bench SOURCES statistics_bench.cpp
  LIBRARIES recfn::recfn recfn::timer recfn_bench_support)
target_include_directories(statistics_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)

recfn_add_program(budget_bench SOURCES budget_bench.cpp
  LIBRARIES recfn::recfn recfn::timer recfn_bench_support)
