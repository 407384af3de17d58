recfn_add_example(timer_basic SOURCES basic.cpp LIBRARIES recfn::timer PRINTS "count lines.*Median: .*B/s")
recfn_add_example(timer_sorting SOURCES sorting.cpp LIBRARIES recfn::timer
  ARGS ${CMAKE_CURRENT_BINARY_DIR} PRINTS "stable_sort.*10000 numbers.*Read back 6")
recfn_add_example(timer_served SOURCES served.cpp LIBRARIES recfn::timer PRINTS "count lines.*copy")

# The sides differ twofold, which no noise hides.
recfn_add_example(timer_ci_gate SOURCES ci_gate.cpp LIBRARIES recfn::timer PRINTS "B is .* faster")
recfn_add_run_test(example.timer_ci_gate_fails_on_slower timer_ci_gate
  ARGS --regress EXITS 1 PRINTS "B is .* slower")

recfn_add_example(timer_candidates SOURCES candidates.cpp LIBRARIES recfn::timer
  PRINTS "checked find is .* slower than find.*memchr")

# ThreadSanitizer cannot see the synchronisation inside an OpenMP runtime.
find_package(OpenMP QUIET)
if(OpenMP_CXX_FOUND AND NOT RECFN_SANITIZE)
  recfn_add_example(timer_threads SOURCES threads.cpp LIBRARIES recfn::timer OpenMP::OpenMP_CXX
    PRINTS "1 threads: .*2 threads: .*back at 3")
endif()
