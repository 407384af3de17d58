// One libFuzzer target for all the text that the project parses; the first byte picks the parser.
// `./dev fuzz` runs it.
#include <recfn/timer.hpp>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "base/path_pattern.hpp"
#include "base/patterns.hpp"
#include "observers/timeline/dumps/dump_path.hpp"
#include "runtime/settings.hpp"

namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

void fuzz_settings(std::string_view text) {
  const recfn::runtime::Settings settings = recfn::runtime::parse_settings(text);
  for (const double share :
       {settings.sampling, settings.sampling_roots, settings.overhead_budget}) {
    expect(share >= 0 && share <= 1);
  }
  for (const std::string& mistake : settings.mistakes) expect(!mistake.empty());
}

void fuzz_patterns(std::string_view text) {
  std::string escaped;
  for (const char byte : text) escaped += {'\\', byte};
  expect(recfn::base::matches(escaped, text));
  const std::string_view pattern = text.substr(0, text.size() / 2);
  const std::string_view name = text.substr(text.size() / 2);
  if (recfn::base::matches(pattern, name)) {
    expect(recfn::base::matches("*" + std::string(pattern), "x" + std::string(name)));
  }
}

void fuzz_paths(std::string_view text) {
  expect(recfn::base::expand_pid(text, 1).size() <= text.size());
  expect(recfn::base::has_pid(recfn::base::with_pid(text)));
  try {
    const recfn::dumps::DumpPath path{std::string(text)};
    recfn::dumps::DumpPath::Text crash_path;
    path.for_crash(false, crash_path);
    expect(!path.numbered(UINT64_MAX).empty());
  } catch (const std::invalid_argument&) {
    // A refusal is a proper answer.
  }
}

void fuzz_measurements(std::string_view text) {
  std::error_code error;
  const auto measurements = recfn::parse_measurements(text, error);
  if (error) return;
  const std::string written = recfn::to_json(recfn::Compare(measurements));
  expect(recfn::to_json(recfn::Compare(recfn::parse_measurements(written))) == written);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr void (*parsers[])(std::string_view) = {fuzz_settings, fuzz_patterns, fuzz_paths,
                                                   fuzz_measurements};
  if (size > 0) parsers[data[0] % 4]({reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
