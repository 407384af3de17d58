// Fails a CI job when new code is slower than the code that it replaces.
// With --regress, the new code really is slower.
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

#include <recfn/timer.hpp>

namespace {

std::uint64_t hash(std::string_view text, int passes) {
  std::uint64_t state = 0;
  for (int pass = 0; pass < passes; ++pass) {
    for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return state;
}

}  // namespace

int main(int argc, char** argv) {
  const int passes = argc > 1 && std::string_view(argv[1]) == "--regress" ? 4 : 1;
  const std::string text(1000, 'x');
  const auto old_hash = [](std::string_view input) { return hash(input, 2); };
  const auto new_hash = [passes](std::string_view input) { return hash(input, passes); };

  const recfn::Timer baseline([&] { return old_hash(text); });
  const recfn::Timer candidate([&] { return new_hash(text); });

  recfn::PairedOptions options;
  options.margin = options.same_margin = 0.03;  // tolerate 3%
  const recfn::PairedResult result = recfn::compare_paired(baseline, candidate, options);
  std::cout << result << '\n';
  return result.verdict == recfn::Verdict::slower ? 1 : 0;
}
