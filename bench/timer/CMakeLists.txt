recfn_need_fmt()
find_package(Threads REQUIRED)
set(libraries recfn::timer recfn_bench_support fmt::fmt-header-only)

recfn_add_program(adaptive_bench SOURCES adaptive_bench.cpp LIBRARIES ${libraries})
recfn_add_run_test(bench.adaptive adaptive_bench ARGS --runs=2 --max-run-time 0.02 --blocks=1000
  PRINTS "right order.*converged [0-2].*1000 blocks")

recfn_add_program(paired_bench SOURCES paired_bench.cpp LIBRARIES ${libraries} Threads::Threads)
find_package(benchmark 1.7 QUIET)
if(benchmark_FOUND)
  target_link_libraries(paired_bench PRIVATE benchmark::benchmark)
  target_compile_definitions(paired_bench PRIVATE RECFN_HAVE_GOOGLE_BENCHMARK)
endif()
recfn_add_run_test(bench.paired paired_bench ARGS --runs=2 --peer-runs=1 --peer-min-time=0.01 --load=1
  PRINTS "identical +slower.*Google Benchmark")

# The flag parser is the same in every benchmark.
recfn_add_run_test(bench.flags_help adaptive_bench ARGS --help PRINTS "--runs=1000")
recfn_add_run_test(bench.flags_unknown adaptive_bench ARGS --rnus=1 EXITS 2 PRINTS "unknown flag '--rnus'")
recfn_add_run_test(bench.flags_bad_value adaptive_bench ARGS --runs=1.5 EXITS 2
  PRINTS "--runs takes a whole number of at least 1, not '1.5'")
recfn_add_run_test(bench.flags_no_value adaptive_bench ARGS --runs EXITS 2 PRINTS "--runs needs a value")
