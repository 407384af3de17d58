// A guard in a constexpr function. It is built with the guards disabled, as C++11.
#include <recfn/record_function.hpp>

#include <cstdio>

constexpr int fibonacci(int n) {
  RECFN_FUNCTION();
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
static_assert(fibonacci(10) == 55, "computed by the compiler, with no scope");

int main() { std::printf("%d\n", fibonacci(20)); }
