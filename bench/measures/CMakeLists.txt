if(TARGET recfn::allocations)
  recfn_add_program(measures_bench SOURCES measures_bench.cpp
    LIBRARIES recfn::allocations recfn::recfn recfn::timer recfn_bench_support ${CMAKE_DL_LIBS})
endif()
