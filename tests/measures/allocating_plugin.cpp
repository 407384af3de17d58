// For a host that has no C++ library of its own.
#include "allocating.hpp"

extern "C" int plugin_allocates() {
  measures_tests::use_every_new();
  volatile std::size_t too_much = std::size_t{1} << 62;
  if (measures_tests::kept(::operator new(too_much, std::nothrow)) != nullptr) return 0;
  return measures_tests::new_fails_as_usual() ? 1 : 0;
}
