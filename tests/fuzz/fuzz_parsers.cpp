// One libFuzzer target for all the text that the project parses; the first byte picks the parser.
// `./dev fuzz` runs it.
#include <recfn/export.hpp>
#include <recfn/summary.hpp>
#include <recfn/timer.hpp>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <variant>

#include "base/path_pattern.hpp"
#include "base/patterns.hpp"
#include "formats/reading/readers.hpp"
#include "formats/writers.hpp"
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

struct MemorySource final : recfn::formats::Source {
  explicit MemorySource(std::string_view bytes) : rest(bytes) {}

  /// In small pieces, so that tokens and packets straddle them.
  std::size_t read(char* bytes, std::size_t room) override {
    const std::size_t size = rest.copy(bytes, room < 61 ? room : 61);
    rest.remove_prefix(size);
    return size;
  }

  std::string_view rest;
};

std::variant<recfn::Trace, recfn::Summary> result_in(std::string_view bytes,
                                                     std::size_t memory_limit) {
  recfn::formats::Input input(std::make_unique<MemorySource>(bytes));
  recfn::formats::MemoryAllowance memory(memory_limit);
  return recfn::formats::read_either(input, memory);
}

std::string pftrace_of(const recfn::Trace& trace) {
  struct MemorySink final : recfn::formats::Sink {
    void write(std::string_view more) override { bytes += more; }
    std::string bytes;
  } sink;
  recfn::formats::Output out(sink);
  recfn::formats::write_perfetto(trace, out);
  out.flush();
  return sink.bytes;
}

void check_round_trip(const recfn::Trace& trace) {
  recfn::summarize(trace);
  const std::string written = pftrace_of(trace);
  expect(pftrace_of(std::get<recfn::Trace>(result_in(written, SIZE_MAX))) == written);
}

void check_round_trip(const recfn::Summary& summary) {
  recfn::TableOptions as_tree;
  as_tree.tree = true;
  recfn::to_table(recfn::merge({summary, summary}), as_tree);
  recfn::to_table(summary);
  const auto read = std::get<recfn::Summary>(result_in(recfn::to_json(summary), SIZE_MAX));
  expect(read.rows.size() == summary.rows.size() && read.tree.size() == summary.tree.size());
}

void fuzz_traces_and_summaries(std::string_view bytes) {
  std::variant<recfn::Trace, recfn::Summary> result;
  try {
    result = result_in(bytes, std::size_t{1} << 20);
  } catch (const recfn::formats::Refusal&) {
    return;
  }
  std::visit([](const auto& either) { check_round_trip(either); }, result);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr void (*parsers[])(std::string_view) = {fuzz_settings, fuzz_patterns, fuzz_paths,
                                                   fuzz_measurements, fuzz_traces_and_summaries};
  // The digits 0 to 4 pick them in this order.
  if (size > 0) parsers[(data[0] + 2) % 5]({reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
