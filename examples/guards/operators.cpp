// An interpreter learns its operators' names at run time, and makes a site for each, once.
#include <recfn/runtime_site.hpp>

#include <functional>
#include <iostream>
#include <string>

namespace {

struct Operator {
  Operator(const std::string& name, std::function<int(int)> body)
      : site(name, "operators"), function(std::move(body)) {}

  int run(int operand) const {
    const recfn::Argument input{"operand", operand};
    const recfn::RecordFunction scope = site.begin([&] { return recfn::Arguments(&input, 1); });
    return function(operand);
  }

  recfn::RuntimeSite site;
  std::function<int(int)> function;
};

}  // namespace

int main() {
  const Operator program[] = {{"double", [](int x) { return 2 * x; }},
                              {"modulo", [](int x) { return x % 1001; }}};
  int value = 1;
  for (int i = 0; i < 100; ++i) {
    for (const Operator& each : program) value = each.run(value);
  }
  std::cout << value << '\n';
}
