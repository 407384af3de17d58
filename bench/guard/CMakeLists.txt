if(TARGET recfn_dnnl)
  recfn_add_program(record_function_bench SOURCES record_function_bench.cpp
    LIBRARIES recfn::recfn recfn_bench_support recfn_dnnl)
  recfn_add_run_test(bench.record_function record_function_bench ARGS --iter=100 --sampled_iter=200000
    PRINTS "200000 scopes.*callbacks, expected 20")
  recfn_add_run_test(bench.record_function.bad_flag record_function_bench ARGS --iter=many
    EXITS 2 PRINTS "iter.*many")
else()
  message(STATUS "oneDNN was not found: record_function_bench is left out")
endif()

# Twenty thousand functions take a while to compile, so only `./dev bench` builds this one.
recfn_add_program(sites_bench SOURCES sites_bench.cpp
  LIBRARIES recfn::recfn recfn::timer recfn_bench_support)
set_target_properties(sites_bench PROPERTIES EXCLUDE_FROM_ALL ON)

recfn_need_benchmark()

add_library(guard_bench_library SHARED in_library.cpp)
target_link_libraries(guard_bench_library PRIVATE recfn::recfn)
recfn_enable_warnings(guard_bench_library)

recfn_add_program(guard_bench SOURCES guard_bench.cpp cases.cpp ratios.cpp subjects.cpp
  LIBRARIES recfn::recfn recfn::timer guard_bench_library benchmark::benchmark)
recfn_add_run_test(bench.guard guard_bench ARGS --benchmark_min_time=0.001 --ratio_time=0.005
  PRINTS "churn.*one observer")

recfn_find_libtorch()
if(TARGET recfn_libtorch)
  add_library(guard_bench_torch OBJECT libtorch.cpp)
  target_link_libraries(guard_bench_torch PUBLIC recfn_libtorch)
  recfn_enable_warnings(guard_bench_torch)
  target_link_libraries(guard_bench PRIVATE guard_bench_torch)
  target_compile_definitions(guard_bench PRIVATE RECFN_BENCH_HAS_TORCH)
else()
  message(STATUS "libtorch was not found: guard_bench runs without it (set RECFN_TORCH_ROOT)")
endif()
