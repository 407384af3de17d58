// Enabled guards in constexpr functions, which takes C++20. It prints each scope that is observed.
#include <recfn/observer.hpp>

#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

namespace {

template <class T>
constexpr T factorial(T number) {
  RECFN_FUNCTION();
  return number > 1 ? number * factorial(number - 1) : 1;
}
static_assert(factorial(5) == 120);

constexpr int statements(int number) {
  constexpr std::string_view local_name = std::string_view("local name").substr(0, 5);
  RECFN_SCOPE_IN("category", local_name, "number", number);
  RECFN_DYNAMIC_SCOPE("dynamic " + std::to_string(number));
  RECFN_INSTANT("instant");
  RECFN_COUNTER("counter", number);
  return number;
}
static_assert(statements(3) == 3);

constexpr int objects(int number) {
  recfn::RecordFunction guard = RECFN_BEGIN("first");
  if (guard.wants_outputs()) guard.output("number", number);
  guard = RECFN_BEGIN("second", "number", number);
  guard.end();
  recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("async");
  const recfn::AsyncRecordFunction moved = std::move(async);
  return number;
}
static_assert(objects(3) == 3);

}  // namespace

int main(int count, char**) {
  const recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer(
          [](const recfn::Call& call) { std::printf("%s,", std::string(call.name()).c_str()); },
          nullptr)
          .needs_instants()
          .needs_counters());
  constexpr int at_compile_time = factorial(4);
  // The compiler tries to initialise this at compile time, which would lose the scope.
  static recfn::RecordFunction lasting = RECFN_BEGIN("static");
  int result = factorial(count + 1);
  result += statements(count);
  result += objects(count);
  lasting.end();
  std::printf("%d\n", at_compile_time + result);
}
