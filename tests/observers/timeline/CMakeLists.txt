recfn_add_gtest(profiler_test
  SOURCES ../../platform/clock_test.cpp profiler_events_test.cpp profiler_process_test.cpp profiler_tree_test.cpp
          min_duration_test.cpp record_forms_test.cpp ring_test.cpp
  LIBRARIES recfn::recfn)

# A sanitizer has its own operator new.
if(RECFN_SYSTEM STREQUAL "linux" AND NOT RECFN_SANITIZE)
  recfn_add_gtest(observers_system_test SOURCES system_test.cpp
    LIBRARIES recfn::recfn ${CMAKE_DL_LIBS})
endif()

add_subdirectory(dumps)
