recfn_add_gtest(core_test
  SOURCES context_test.cpp failure_test.cpp guard_test.cpp observer_test.cpp order_test.cpp
          removal_test.cpp sampling_test.cpp text_test.cpp
  LIBRARIES recfn::recfn)

# A u8 string has another type in C++20.
recfn_add_gtest(value_test SOURCES value_test.cpp LIBRARIES recfn::recfn)
target_compile_features(value_test PRIVATE cxx_std_20)
