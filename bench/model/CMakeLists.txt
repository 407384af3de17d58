find_package(OpenMP QUIET)
if(NOT TARGET recfn_dnnl OR NOT OpenMP_CXX_FOUND)
  message(STATUS "model_overhead_bench is left out: it needs oneDNN and OpenMP")
  return()
endif()

add_library(recfn_bench_models STATIC models.cpp network.cpp)
target_include_directories(recfn_bench_models PUBLIC ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(recfn_bench_models PUBLIC recfn::recfn recfn_dnnl)
recfn_enable_warnings(recfn_bench_models)

recfn_add_program(model_overhead_bench
  SOURCES model_overhead_bench.cpp
  LIBRARIES recfn_bench_models recfn_bench_support recfn::timer OpenMP::OpenMP_CXX)
recfn_add_run_test(bench.model_overhead model_overhead_bench
  ARGS --threads=1 --image-size=32 --lstm-steps=3 --lstm-batch=2 --lstm-width=16
       --min-run-time=0.01 --paired-time=0.05
  PRINTS "resnet50 +[|] +lstm.*Paired overhead.*lstm, 1 threads, [0-9]+ rounds: with_rec_fn.*Implied by [0-9]+ guards.*Control")

if(RECFN_BUILD_TESTS)
  recfn_need_gtest()
  include(GoogleTest)
  recfn_add_gtest(model_network_test SOURCES network_test.cpp LIBRARIES recfn_bench_models)
endif()
