recfn_add_gtest(core_test
  SOURCES context_test.cpp failure_test.cpp guard_test.cpp observer_test.cpp order_test.cpp
          removal_test.cpp sampling_test.cpp text_test.cpp value_test.cpp
  LIBRARIES recfn::recfn)
