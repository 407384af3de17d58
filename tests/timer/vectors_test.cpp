// Holds the Timer to answers recorded from PyTorch 2.13. The data's notes say how to replay them.
#include <algorithm>
#include <fstream>

#include <nlohmann/json.hpp>

#include "timer/support.hpp"

namespace timer_test {
namespace {

using nlohmann::json;

json recorded(const char* kind) {
  return json::parse(std::ifstream(RECFN_TIMER_DATA "/timer-vectors.json")).at(kind);
}

void expect_time(Seconds actual, const json& expected, const char* key) {
  const double wanted = expected.at(key);
  EXPECT_NEAR(actual.count(), wanted, 1e-9 * std::max(wanted, expected.at("median").get<double>()))
      << key;
}

std::string warning_level(const Measurement& measurement) {
  if (!measurement.has_warnings()) return "none";
  const std::string warning = measurement.warnings().front();
  if (contains(warning, "fluctuation")) return "fluctuation";
  return contains(warning, "environment") ? "environment" : warning;
}

Measurement replay(const Timer& timer, const std::string& method, const json& arguments) {
  const auto time = [&](const char* key, Seconds usual) {
    return Seconds{arguments.value(key, usual.count())};
  };
  if (method == "timeit") return timer.timeit(arguments.at("number"));
  if (method == "blocked_autorange") {
    return timer.blocked_autorange({time("min_run_time", recfn::BlockedOptions{}.min_run_time)});
  }
  const recfn::AdaptiveOptions usual;
  return timer.adaptive_autorange({arguments.value("threshold", usual.threshold),
                                   time("min_run_time", usual.min_run_time),
                                   time("max_run_time", usual.max_run_time)});
}

TEST(TimerVectors, StatisticsAndPrintedTextMatchPyTorch) {
  const json cases = recorded("measurement_cases");
  ASSERT_EQ(cases.size(), 60U);
  for (const json& one : cases) {
    SCOPED_TRACE(one.at("name").get<std::string>());
    const std::vector<double> raw = one.at("raw_times");
    const Measurement measurement(one.at("number_per_run"), {raw.begin(), raw.end()}, {"case"});
    const json& expected = one.at("expected");
    expect_time(measurement.median(), expected, "median");
    expect_time(measurement.mean(), expected, "mean");
    expect_time(measurement.p25(), expected, "p25");
    expect_time(measurement.p75(), expected, "p75");
    expect_time(measurement.iqr(), expected, "iqr");
    EXPECT_EQ(measurement.significant_figures(25ns), expected.at("significant_figures").get<int>());
    EXPECT_EQ(measurement.has_warnings(), expected.at("has_warnings").get<bool>());
    EXPECT_EQ(warning_level(measurement), expected.at("warning_level").get<std::string>());
    EXPECT_EQ(to_string(measurement), expected.at("printed").get<std::string>());
    EXPECT_TRUE(contains(to_table(Compare({measurement})),
                         '(' + expected.at("unit").get<std::string>() + ')'));
  }
}

TEST(TimerVectors, BlockSizesAndStopsMatchPyTorch) {
  const json cases = recorded("replay_cases");
  ASSERT_EQ(cases.size(), 24U);
  for (const json& one : cases) {
    SCOPED_TRACE(one.at("name").get<std::string>());
    const std::vector<std::int64_t> startup = one.at("startup_costs_ns");
    const std::vector<std::int64_t> costs = one.at("costs_ns");
    const std::size_t calls_per_cost = one.at("calls_per_cost");
    const std::int64_t read_ns = one.at("clock_read_ns");
    std::int64_t now_ns = 0;
    std::size_t calls = 0;
    Timer timer([&] {
      now_ns += calls < startup.size()
                    ? startup[calls]
                    : costs[(calls - startup.size()) / calls_per_cost % costs.size()];
      ++calls;
    });
    timer.clock([&] { return std::chrono::nanoseconds(now_ns += read_ns); });

    const Measurement measurement = replay(timer, one.at("method"), one.at("arguments"));
    const json& expected = one.at("expected");
    EXPECT_EQ(measurement.number_per_run(), expected.at("number_per_run").get<std::int64_t>());
    EXPECT_EQ(measurement.size(), expected.at("num_measurements").get<std::size_t>());
    EXPECT_EQ(calls, expected.at("total_calls").get<std::size_t>());
    expect_time(measurement.median(), expected, "median");
    expect_time(measurement.iqr(), expected, "iqr");
    EXPECT_EQ(warning_level(measurement), expected.at("warning_level").get<std::string>());
  }
}

}  // namespace
}  // namespace timer_test
