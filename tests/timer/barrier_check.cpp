// What depends on the caller's compiler and flags: the optimiser barrier, and the warning about an
// unoptimised build. It is built several ways, without exceptions, and so without GoogleTest.
#include <pthread.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#include <recfn/timer.hpp>

namespace {

using recfn::do_not_optimize;

int failures = 0;

void check(bool passed, const char* what) {
  if (!passed) std::printf("FAILED: %s\n", what);
  failures += passed ? 0 : 1;
}

template <class T>
void check_kept(const T& value, const char* what) {
  T variable = value;
  do_not_optimize(variable);
  do_not_optimize(value);
  do_not_optimize(T(value));
  check(variable == value, what);
}

struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  void operator&() const = delete;
};

enum class Small : char { value = 3 };

void check_values() {
  check_kept(true, "bool");
  check_kept('x', "char");
  check_kept(-7L, "long");
  check_kept(Small::value, "enum");
  check_kept(1.5F, "float");
  check_kept(-2.25, "double");
  check_kept(1.0L / 3, "long double");
  check_kept(&failures, "pointer");
  check_kept(std::array<char, 3>{'a', 'b', 'c'}, "a struct of three bytes");
  check_kept(std::string(40, 's'), "string");

  char text[3] = "hi";
  volatile int shaky = 5;
  do_not_optimize(text);
  do_not_optimize(shaky);
  do_not_optimize("literal");
  do_not_optimize(check);
  do_not_optimize(Pinned());
  check(std::strcmp(text, "hi") == 0 && shaky == 5, "char[3] and volatile");
}

void check_that_values_are_forgotten() {
  int number = 7;
  double real = 2;
  do_not_optimize(number);
  do_not_optimize(real);
  check(!__builtin_constant_p(number) && !__builtin_constant_p(real), "a variable is not folded");
}

int computations = 0;

// The compiler takes its word that it has no effect, and drops a call whose result is not used.
__attribute__((pure, noinline)) int compute() { return ++computations; }

void check_that_results_are_computed() {
  recfn::Timer([] { return compute(); }).timeit(10);
  recfn::Timer::with_input([] { return 1; }, [](int input) { return input + compute(); })
      .timeit(10);
  check(computations == 2 * (2 + 10), "a returned value is computed in every call");
}

std::array<char, 4 << 20> large;

// Runs on a stack far smaller than the array, so that a copy would crash.
void* use_large_array(void*) {
  large.back() = 1;
  do_not_optimize(large);
  do_not_optimize(std::as_const(large));
  recfn::Timer([]() -> auto& { return large; }).timeit(10);
  check(large.back() == 1, "a 4 MB array");
  return nullptr;
}

void check_large_array() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{1} << 20);
  pthread_t thread{};
  check(pthread_create(&thread, &attributes, use_large_array, nullptr) == 0 &&
            pthread_join(thread, nullptr) == 0,
        "a thread runs");
  pthread_attr_destroy(&attributes);
}

}  // namespace

int main() {
  check_values();
  check_that_values_are_forgotten();
  check_that_results_are_computed();
  check_large_array();

  const recfn::Measurement measurement = recfn::Timer([] { return 1; }).timeit(100'000);
  const bool warned =
      to_string(measurement).find("WARNING: The statement was built without") != std::string::npos;
  const bool noted =
      to_table(recfn::Compare({measurement})).find("without optimisation") != std::string::npos;
  check(warned == noted, "tables carry the warning too");
  std::printf("%d failures, %s\n", failures, warned ? "warned" : "no warning");
  return failures;
}
