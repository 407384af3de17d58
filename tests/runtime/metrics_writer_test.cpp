#include <gtest/gtest.h>

#include <recfn/metrics_writer.hpp>
#include <recfn/observer.hpp>

#include <atomic>
#include <optional>
#include <thread>

#include "base/system.hpp"
#include "runtime/scratch.hpp"
#include "support/children.hpp"

namespace runtime_tests {
namespace {

using namespace std::chrono_literals;

template <class Condition>
bool comes_true(Condition condition) {
  for (int waits = 0; waits < 30000 && !condition(); ++waits) std::this_thread::sleep_for(1ms);
  return condition();
}

std::string count_line(int calls) {
  return R"(_count{scope="tick",category="default"} )" + std::to_string(calls) + "\n";
}

void tick() { RECFN_SCOPE("tick"); }

class Metrics : public testing::Test, protected Scratch {
 protected:
  std::optional<recfn::Statistics> statistics{std::in_place};
};

TEST_F(Metrics, AreWrittenAtOnceOnRequestAndAtTheEnd) {
  std::optional<recfn::MetricsWriter> writer(std::in_place, *statistics, "app.prom");
  EXPECT_TRUE(has(read("app.prom"), "recfn_overhead_seconds_total"));
  tick();
  writer->write();
  EXPECT_TRUE(has(read("app.prom"), count_line(1)));
  tick();
  statistics.reset();
  EXPECT_FALSE(recfn::is_active());
  writer.reset();
  EXPECT_TRUE(has(read("app.prom"), count_line(2)));
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Metrics, AReaderAlwaysFindsAWholeFileThatKeepsUp) {
  const recfn::MetricsWriter writer(*statistics, "app.prom", {1ms});
  for (int calls = 1; calls <= 20; ++calls) {
    tick();
    ASSERT_TRUE(comes_true([&] {
      const std::string text = read("app.prom");
      // There it cannot be opened while it is being replaced.
      if (recfn::base::on_windows && text.empty()) return false;
      EXPECT_TRUE(has(text, "\nrecfn_dropped_scopes_total 0\n"));
      return has(text, count_line(calls));
    }));
  }
}

TEST_F(Metrics, AFailureIsReportedOnceAndWritingGoesOn) {
  static std::atomic<int> reports{0};
  recfn::set_error_handler([](std::string_view) { ++reports; });
  // Each write begins with a snapshot, which reads the clock.
  static std::atomic<int> clock_reads{0};
  recfn::StatisticsOptions options;
  options.clock = [] { return std::chrono::nanoseconds(++clock_reads); };
  statistics.emplace(options);
  std::filesystem::create_directory("here");
  recfn::MetricsWriter writer(*statistics, "here/app.prom", {1ms});
  std::filesystem::rename("here", "gone");
  ASSERT_TRUE(comes_true([] { return reports > 0; }));
  EXPECT_THROW(writer.write(), std::system_error);
  ASSERT_TRUE(comes_true([before = clock_reads.load()] { return clock_reads > before + 50; }));
  std::filesystem::create_directory("here");
  tick();
  EXPECT_TRUE(comes_true([&] { return has(read("here/app.prom"), count_line(1)); }));
  writer.stop();
  EXPECT_FALSE(writer);
  EXPECT_EQ(reports, 1);
  recfn::set_error_handler(nullptr);
}

TEST_F(Metrics, BadOptionsAndPathsAreRefusedAtTheStart) {
  EXPECT_THROW((void)recfn::MetricsWriter(*statistics, "a.prom", {0s}), std::invalid_argument);
  EXPECT_THROW((void)recfn::MetricsWriter(*statistics, "a.prom", {1s, {"bad prefix"}}),
               std::invalid_argument);
  std::error_code error;
  EXPECT_FALSE(recfn::MetricsWriter(*statistics, "missing/a.prom", {}, error));
  EXPECT_EQ(error, std::errc::no_such_file_or_directory);
  EXPECT_TRUE(files().empty());
}

#ifndef _WIN32
TEST_F(Metrics, AForkedChildGoesOnWritingOnlyAFileOfItsOwn) {
  if (SANITIZED) GTEST_SKIP() << "a sanitizer's own locks may stay held in a forked child";
  recfn::MetricsWriter shared(*statistics, "shared.prom", {1h});
  const recfn::MetricsWriter own(*statistics, "%p.prom", {200ms});
  const pid_t child = ::fork();
  if (child == 0) {
    tick();
    shared.stop();
    const std::string file = std::to_string(::getpid()) + ".prom";
    ::_exit(comes_true([&] { return has(read(file), count_line(1)); }) ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_FALSE(has(read("shared.prom"), "tick"));
}
#endif

}  // namespace
}  // namespace runtime_tests
