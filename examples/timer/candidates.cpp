// Compares several candidates with one baseline, one of which is the same code in another state.
#include <algorithm>
#include <cstring>
#include <iostream>
#include <vector>

#include <recfn/timer.hpp>

int main() {
  const std::vector<char> text(4000, 'x');
  bool checked = false;
  const auto find_newline = [&] {
    if (checked) recfn::do_not_optimize(std::count(text.begin(), text.end(), '\0'));
    return std::find(text.begin(), text.end(), '\n');
  };

  recfn::Timer baseline(find_newline);
  baseline.description("find");

  recfn::Timer with_checks = baseline;
  with_checks.description("checked find");
  with_checks.on_enter([&] { checked = true; }).on_leave([&] { checked = false; });

  recfn::Timer with_memchr([&] { return std::memchr(text.data(), '\n', text.size()); });
  with_memchr.description("memchr");

  for (const auto& result : recfn::compare_paired(baseline, {with_checks, with_memchr})) {
    std::cout << result << '\n';
  }
}
