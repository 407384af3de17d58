// What a scope costs under Statistics, next to the two readings of the CPU's counter that any
// measurement needs.
#include <recfn/statistics.hpp>
#include <recfn/timer.hpp>

#include <cstdio>
#include <string>

#include "platform/clock.hpp"
#include "support/flags.hpp"

namespace {

constexpr int scopes_per_call = 4;

__attribute__((always_inline)) inline void read_counter_twice() {
  recfn::do_not_optimize(recfn::platform::read_counter());
  recfn::do_not_optimize(recfn::platform::read_counter());
}

void bare_reads() {
  read_counter_twice();
  read_counter_twice();
  read_counter_twice();
  read_counter_twice();
}

void flat_scopes() {
  { RECFN_SCOPE("first"); }
  { RECFN_SCOPE("second"); }
  { RECFN_SCOPE("third"); }
  { RECFN_SCOPE("fourth"); }
}

void nested_scopes() {
  RECFN_SCOPE("request");
  {
    RECFN_SCOPE("query");
    RECFN_SCOPE("row");
  }
  RECFN_SCOPE("render");
}

void dynamic_scopes() {
  static const std::string names[scopes_per_call] = {"aten::add", "aten::mm", "aten::relu", "copy"};
  for (const std::string& name : names) {
    RECFN_DYNAMIC_SCOPE(name);
  }
}

template <void (*Scopes)()>
void report(const char* title, double seconds) {
  recfn::Statistics statistics;
  recfn::PairedOptions options;
  options.min_run_time = options.max_run_time = recfn::Seconds(seconds);
  const recfn::PairedResult result = recfn::compare_paired(recfn::Timer([] { bare_reads(); }),
                                                           recfn::Timer([] { Scopes(); }), options);

  const recfn::Summary summary = statistics.stop();
  double calls = 0;
  for (const recfn::ScopeStats& row : summary.rows) calls += static_cast<double>(row.calls);
  const double to_ns = 1e9 / scopes_per_call;
  std::printf("%-14s %8.1f %10.1f %7.2f  (%.2f to %.2f) %12.1f\n", title,
              result.candidate.median().count() * to_ns, result.baseline.median().count() * to_ns,
              result.ratio.estimate, result.ratio.low, result.ratio.high,
              static_cast<double>(summary.overhead.count()) / calls);
}

}  // namespace

int main(int argc, char** argv) {
  double seconds = 1;
  bench::Flags("Compares a scope under Statistics with two readings of the CPU's counter.")
      .add("seconds", seconds, "How long each comparison runs", 0.01)
      .parse(argc, argv);

  std::printf("%-14s %8s %10s %7s %30s\n", "ns a scope", "scope", "two reads", "ratio",
              "own estimate");
  report<flat_scopes>("flat", seconds);
  report<nested_scopes>("nested", seconds);
  report<dynamic_scopes>("dynamic names", seconds);
}
