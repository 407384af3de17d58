recfn_add_program(export_bench SOURCES export_bench.cpp LIBRARIES recfn::recfn recfn_bench_support)
recfn_add_run_test(bench.export export_bench ARGS --scopes=2000 --runs=1 PRINTS "pftrace")
