recfn_add_gtest(core_test
  SOURCES context_test.cpp failure_test.cpp guard_test.cpp observer_test.cpp order_test.cpp
          muting_test.cpp removal_test.cpp runtime_site_test.cpp sampling_test.cpp
          scope_stack_test.cpp torch_ops_test.cpp ../base/text_test.cpp c_guards.c
  LIBRARIES recfn::recfn)
set_target_properties(core_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

# A u8 string has another type in C++20.
recfn_add_gtest(value_test SOURCES value_test.cpp LIBRARIES recfn::recfn)
target_compile_features(value_test PRIVATE cxx_std_20)
