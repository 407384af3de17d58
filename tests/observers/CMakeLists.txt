recfn_add_gtest(profiler_test
  SOURCES clock_test.cpp profiler_events_test.cpp profiler_process_test.cpp profiler_tree_test.cpp
          ring_test.cpp
  LIBRARIES recfn::recfn)

add_subdirectory(statistics)
