// Google Benchmark's JSON. The data files are what 1.7.1 and 1.9.5 wrote for one suite, in which
// the benchmarks with manual time report fixed figures.
#include <fstream>
#include <sstream>

#include "timer/support.hpp"

namespace timer_test {
namespace {

std::string google_file(const std::string& version) {
  return RECFN_TIMER_DATA "/google-benchmark-" + version + ".json";
}

std::string google_text(const std::string& runs) {
  return R"({"context": {"date": "today"},)"
         "\n"
         R"("benchmarks": [)" +
         runs + "]}";
}

/// `fields` come first, so they win.
std::string google_run(const std::string& fields = "") {
  return '{' + fields + R"("name": "a", "iterations": 2, "real_time": 3, "time_unit": "s"})";
}

class GoogleFile : public testing::TestWithParam<std::string> {
 protected:
  const std::vector<Measurement> read = recfn::load_measurements(google_file(GetParam()));
};
INSTANTIATE_TEST_SUITE_P(Versions, GoogleFile, testing::Values("1.7", "1.9"));

TEST_P(GoogleFile, HasOneMeasurementForEachBenchmarkThatRan) {
  std::string names;
  for (const Measurement& each : read) names += each.task().label + ' ';
  EXPECT_EQ(names, "BM_sum BM_sum BM_manual BM_aggregates BM_counters BM_threads ");
  EXPECT_EQ(read.at(1).task().sub_label, "BM_sum/1000");
  EXPECT_EQ(read.at(1).task().items, 1000);
  EXPECT_EQ(read.at(1).task().bytes, 4000);
}

TEST_P(GoogleFile, RepetitionsAreBlocksAndAggregatesAreNot) {
  const Measurement& manual = read.at(2);
  ASSERT_EQ(manual.size(), 3U);
  EXPECT_EQ(manual.number_per_run(), 4);
  EXPECT_NEAR(manual.block_times()[2].count(), 0.036, 1e-12);
  EXPECT_NEAR(manual.median().count(), 0.004, 1e-12);
  EXPECT_EQ(manual.task().items, 7);
}

TEST_P(GoogleFile, TheMedianStandsForRepetitionsThatWereNotWritten) {
  EXPECT_EQ(read.at(3).size(), 1U);
  EXPECT_NEAR(read.at(3).median().count(), 4, 1e-9);
}

// They are NaN, infinite, or called threads, skipped and real_time.
TEST_P(GoogleFile, CountersChangeNothing) {
  EXPECT_NEAR(read.at(4).median().count(), 5e-9, 1e-18);
  EXPECT_EQ(read.at(4).task().threads, 1);
}

TEST_P(GoogleFile, ThreadsKeepTheirRate) {
  EXPECT_EQ(read.at(5).task().threads, 2);
  EXPECT_NEAR(read.at(5).items_per_second().value_or(0), 2000, 1e-6);
}

TEST_P(GoogleFile, EveryCutIsRefusedAndNoChangedByteCrashes) {
  std::ostringstream file;
  file << std::ifstream(google_file(GetParam())).rdbuf();
  const std::string whole = file.str();
  Random random(1);
  std::error_code error;
  for (std::size_t i = 0; i + 1 < whole.size(); i += 1 + random.next() % 60) {
    recfn::parse_measurements(whole.substr(0, i), error);
    EXPECT_EQ(error, std::errc::bad_message);
    std::string changed = whole;
    changed[i] = static_cast<char>(random.next());
    const bool is_empty = recfn::parse_measurements(changed, error).empty();
    EXPECT_EQ(is_empty, error == std::errc::bad_message);
  }
}

TEST(GoogleResults, EachFileGetsAColumn) {
  std::vector<Measurement> both = recfn::load_measurements(google_file("1.7"));
  for (const Measurement& each : recfn::load_measurements(google_file("1.9"))) both.push_back(each);
  const std::string table = recfn::to_markdown(both);
  EXPECT_TRUE(contains(table, "google-benchmark-1.7 | google-benchmark-1.9 |"));
  EXPECT_EQ(recfn::merge(both).size(), both.size());
  EXPECT_EQ(recfn::parse_measurements(google_text(google_run())).at(0).task().description, "today");
}

TEST(GoogleResults, ANameMayHoldAnyBytes) {
  const auto read = recfn::parse_measurements(
      google_text(google_run("\"run_name\": \"\x1b\xff\xc3\xa9\\\"NaN\\\\\", \"x\": NaN,")));
  EXPECT_EQ(read.at(0).task().sub_label, "\x1b\xef\xbf\xbd\xc3\xa9\"NaN\\");
}

TEST(GoogleResults, InterleavedRepetitionsJoinAndTwoFamiliesOfOneNameDoNot) {
  const auto read = recfn::parse_measurements(
      google_text(google_run() + ',' + google_run(R"("family_index": 1,)") + ',' +
                  google_run(R"("iterations": 5, "real_time": 1,)")));
  ASSERT_EQ(read.size(), 2U);
  EXPECT_EQ(read[0].median(), 2s);
  EXPECT_EQ(read[1].task().sub_label, "a #2");
}

TEST(GoogleResults, ItsKeysAreUnknownFieldsInRecfnsOwnForm) {
  EXPECT_TRUE(recfn::parse_measurements(R"({"benchmarks": [1], "context": 2, "version": 1,
                  "format": "recfn-measurements", "measurements": []})")
                  .empty());
}

TEST(GoogleResults, DamageIsReportedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"benchmarks": {}})", "benchmarks must be an array"},
      {google_text(google_run(R"("run_type": "Aggregate",)")), "must be iteration or aggregate"},
      {google_text("1"), "benchmarks[0] must be an object"},
      {google_text("{\"name\": \"a\"}"), "benchmarks[0].real_time is missing"},
      {google_text(google_run("\"real_time\": NaN,")), "real_time must be a number, not \"NaN\""},
      {google_text(google_run("\"real_time\": -1,")), "real_time must be within 0"},
      {google_text(google_run("\"time_unit\": \"min\",")), "time_unit must be ns, us, ms or s"},
      {google_text(google_run("\"x\": -Infinity, \"y\": Nope,")), "line 2, column 38"},
      {google_text(google_run(R"("error_occurred": true, "error_message": "no input",)")),
       "every benchmark failed or was skipped; 'a' says: no input"}};
  for (const auto& one : cases) {
    EXPECT_TRUE(contains(error_of([&] { recfn::parse_measurements(one.first); }), one.second));
  }
}

}  // namespace
}  // namespace timer_test
