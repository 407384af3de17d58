// What Google Benchmark writes is not always JSON, and is read all the same.
#include "compare/readings.hpp"

#include <gtest/gtest.h>

namespace {

using recfn::comparing::parse_readings;
using recfn::comparing::Reading;

std::vector<Reading> readings_of_runs(const std::string& runs) {
  return parse_readings(R"({"context": {"caches": [{"level": 1}]}, "benchmarks": [)" + runs + "]}")
      .value_or(std::vector<Reading>());
}

TEST(Readings, RepetitionsAreAveragedAndAggregatesLeftOut) {
  const std::vector<Reading> readings = readings_of_runs(R"(
    {"run_name": "a", "run_type": "iteration", "real_time": 1.0, "cpu_time": 2, "time_unit": "ms"},
    {"run_name": "a", "run_type": "iteration", "real_time": 3.0, "cpu_time": 4, "time_unit": "ms"},
    {"run_name": "a", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 9.0},
    {"run_name": "a", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN},
    {"run_name": "a", "run_type": "aggregate", "aggregate_name": "BigO", "family_index": 1})");
  ASSERT_EQ(readings.size(), 1U);
  EXPECT_DOUBLE_EQ(readings[0].real_time.count(), 2e-3);
  EXPECT_DOUBLE_EQ(readings[0].cpu_time.count(), 3e-3);
}

TEST(Readings, CountersCannotReplaceTheLibrarysFields) {
  const std::vector<Reading> readings = readings_of_runs(
      "{\"run_name\": \"a\x01\", \"threads\": 1, \"real_time\": 5.0, \"time_unit\": \"s\", "
      "\"threads\": 8.0, \"real_time\": -Infinity, \"error_message\": 1.0}");
  ASSERT_EQ(readings.size(), 1U);
  EXPECT_EQ(readings[0].name, "a\x01");
  EXPECT_EQ(readings[0].threads, 1);
  EXPECT_EQ(readings[0].real_time.count(), 5);
  EXPECT_FALSE(readings[0].skipped);
}

TEST(Readings, BothKindsOfSkipKeepTheirReason) {
  const std::vector<Reading> readings = readings_of_runs(R"(
    {"run_name": "a", "family_index": 0, "error_occurred": true, "error_message": "no file"},
    {"run_name": "a", "family_index": 1, "skipped": true, "skip_message": "no GPU"})");
  ASSERT_EQ(readings.size(), 2U);
  EXPECT_EQ(readings[0].skipped, "no file");
  EXPECT_EQ(readings[1].skipped, "no GPU");
  EXPECT_TRUE(readings[0].is_error);
  EXPECT_FALSE(readings[1].is_error);
}

TEST(Readings, TextThatIsCutOffOrNestedWithoutEndIsRefused) {
  EXPECT_FALSE(parse_readings(R"({"benchmarks": [{"run_name": "a")"));
  EXPECT_FALSE(parse_readings(std::string(1'000'000, '[')));
}

}  // namespace
