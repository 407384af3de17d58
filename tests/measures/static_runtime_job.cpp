// Linked with the hook and a static C++ library, so that the hook's operators are its only ones.
#include "allocating.hpp"

int main() {
  measures_tests::use_every_new();
  return measures_tests::new_fails_as_usual() ? 0 : 1;
}
