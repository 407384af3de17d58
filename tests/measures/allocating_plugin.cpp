// For a host that has no C++ library of its own.
#include "allocating.hpp"

extern "C" int plugin_allocates() {
  measures_tests::use_every_new();
  return measures_tests::new_fails_as_usual() ? 1 : 0;
}
