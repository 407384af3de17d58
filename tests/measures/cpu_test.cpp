// The policy and the ledger under a scripted OS, and the real thing against the thread's CPU clock.
// The bounds hold however busy the machine is.
#include <recfn/profiler.hpp>
#include <recfn/scope_stack.hpp>
#include <recfn/statistics.hpp>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <string>
#include <thread>

#include "measured.hpp"
#include "measures/reading_policy.hpp"
#include "measures/wait_ledger.hpp"

namespace measures_tests {
namespace {

using namespace std::chrono_literals;
using recfn::Measure;
using Time = std::chrono::nanoseconds;

class Ledger : public testing::Test {
 public:
  Time wall_time() const { return wall; }
  Time cpu_time() const { return cpu; }
  recfn::platform::ThreadSwitches switches() { return ++questions, switched; }
  bool tells_why() const { return tells; }

 protected:
  void SetUp() override {
    ledger.update(*this);
    questions = 0;
  }
  void compute(Time time) { wall += time, cpu += time; }
  void sleep(Time time, Time wait_for_cpu = {}) {
    wall += time + wait_for_cpu, ++switched.voluntary;
  }
  void preempt(Time time) { wall += time, ++switched.involuntary; }

  /// The time blocked and preempted so far.
  std::pair<Time, Time> update() {
    ledger.update(*this);
    return {ledger.blocked(), ledger.preempted()};
  }
  static std::pair<Time, Time> waits(Time blocked, Time preempted) { return {blocked, preempted}; }

  Time wall = 100s;
  Time cpu = 3s;
  recfn::platform::ThreadSwitches switched{7, 9};
  bool tells = true;
  int questions = 0;
  recfn::measures::WaitLedger ledger;
};

TEST_F(Ledger, AsksWhyOnlyAfterAnAbsence) {
  compute(1s);
  EXPECT_EQ(update(), waits(0s, 0s));
  EXPECT_EQ(questions, 0);
  sleep(100us);
  EXPECT_EQ(update(), waits(100us, 0s));
  preempt(50us);
  EXPECT_EQ(update(), waits(100us, 50us));
  EXPECT_EQ(questions, 2);
}

TEST_F(Ledger, SplitsAnAbsenceThatHadBothCausesByTheRecentPreemptions) {
  preempt(20us), preempt(60us), update();
  preempt(80us);
  EXPECT_EQ(update(), waits(0us, 160us));
  sleep(1ms), preempt(50us), preempt(50us);
  EXPECT_EQ(update(), waits(1ms, 260us));
  sleep(5us), preempt(5us);
  EXPECT_EQ(update(), waits(1ms, 270us));
}

TEST_F(Ledger, TheWaitForACpuAfterASleepIsBlocked) {
  sleep(5ms, 2ms);
  EXPECT_EQ(update(), waits(7ms, 0s));
}

TEST_F(Ledger, ALongSleepDoesNotGetTheQueueTimeOfEarlierShortOnes) {
  preempt(10us), update();
  for (int i = 0; i < 1000; ++i) sleep(100us, 10us), update();
  preempt(10us), sleep(10ms);
  EXPECT_EQ(update(), waits(120ms, 20us));
}

TEST_F(Ledger, TimeThatAHypervisorTookIsPreempted) {
  wall += 3ms;
  EXPECT_EQ(update(), waits(0s, 3ms));
}

TEST_F(Ledger, AFastCpuClockHidesNoLaterWait) {
  cpu += 1ms;
  update();
  sleep(100us);
  EXPECT_EQ(update(), waits(100us, 0s));
}

TEST_F(Ledger, AllIsBlockedWhereTheSystemCannotTell) {
  tells = false;
  sleep(1ms), preempt(2ms);
  EXPECT_EQ(update(), waits(3ms, 0s));
  EXPECT_EQ(questions, 0);
}

class Policy : public testing::Test {
 protected:
  /// Says whether the clock is read after a gap of so many microseconds.
  bool reads_after(std::uint64_t gap, bool blocks = false) {
    now += gap * 1000 + 1;
    has_blocked = has_blocked || blocks;
    const bool reads = policy.look(now, {2000, 50'000});
    if (reads) policy.note_reading(now, std::exchange(has_blocked, false));
    return reads;
  }
  int readings_in(int gaps, std::uint64_t each) {
    int readings = 0;
    for (; gaps > 0; --gaps) readings += reads_after(each) ? 1 : 0;
    return readings;
  }

  std::uint64_t now = 1'000'000'000;
  bool has_blocked = false;
  recfn::measures::ReadingPolicy policy;
};

TEST_F(Policy, ReadsAfterEachLongGapAndSeldomOtherwise) {
  EXPECT_EQ(readings_in(100, 50), 100);
  EXPECT_EQ(readings_in(1000, 2), 4);
  EXPECT_NEAR(readings_in(1000, 10), 205, 10);
}

TEST_F(Policy, LearnsOfBriefWaitsThatALongScopeWouldGet) {
  int read_in_time = 0;
  for (int round = 0; round < 10'000; ++round) {
    read_in_time += reads_after(15, true) ? 1 : 0;
    reads_after(100);
  }
  EXPECT_GT(read_in_time, 9700);
  readings_in(64, 10);
  EXPECT_LT(readings_in(100, 10), 25);
}

std::int64_t cpu_clock() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

void spin(Time time) {
  for (const std::int64_t end = cpu_clock() + time.count(); cpu_clock() < end;) {
  }
}

// Gives the thread's CPU time just before "request", and just inside it.
Pair serve_request() {
  const std::int64_t before = cpu_clock();
  std::int64_t inside = 0;
  {
    RECFN_SCOPE("request");
    inside -= cpu_clock();
    {
      RECFN_SCOPE("spin");
      spin(20ms);
    }
    {
      RECFN_SCOPE("sleep");
      std::this_thread::sleep_for(30ms);
    }
    inside += cpu_clock();
  }
  return {cpu_clock() - before, inside};
}

void expect_split(const recfn::Summary& summary, Pair by_clock) {
  ASSERT_NE(summary.find("request"), nullptr);
  const std::int64_t wall = summary.find("request")->total.count();
  const auto total = [&](const char* name, Measure measure) {
    return std::max<std::int64_t>(pair_of(summary, name, measure).first, 0);
  };
  const std::int64_t slack = wall * 3 / 100;
  EXPECT_LE(total("request", Measure::cpu), by_clock.first + slack);
  EXPECT_GE(total("request", Measure::cpu), by_clock.second - slack);
  EXPECT_NEAR(total("request", Measure::cpu) + total("request", Measure::blocked) +
                  total("request", Measure::preempted),
              wall, 3);
  EXPECT_GE(total("spin", Measure::cpu), 20'000'000 - slack);
  EXPECT_GE(total("sleep", Measure::blocked) + total("sleep", Measure::preempted),
            30'000'000 - slack - (by_clock.first - 20'000'000));
  EXPECT_GT(total("sleep", Measure::blocked), 0);
}

TEST(Cpu, AgreesWithTheClockFromAThreadsFirstCall) {
  recfn::Statistics statistics(with_cpu<recfn::StatisticsOptions>());
  recfn::Profiler profiler(with_cpu<recfn::ProfilerOptions>());
  // The second thread takes over the index of the first.
  std::thread([] {
    RECFN_SCOPE("earlier");
    std::this_thread::sleep_for(5ms);
  }).join();
  Pair by_clock;
  std::thread([&] { by_clock = serve_request(); }).join();
  expect_split(statistics.stop(), by_clock);
  expect_split(summarize(profiler.stop()), by_clock);
}

TEST(Cpu, AWaitBetweenScopesIsInNeither) {
  recfn::Statistics statistics(with_cpu<recfn::StatisticsOptions>());
  { RECFN_SCOPE("earlier"); }
  std::this_thread::sleep_for(30ms);
  const Pair by_clock = serve_request();
  expect_split(statistics.stop(), by_clock);
}

TEST(Cpu, WorksWithAClockOfTheUsers) {
  auto options = with_cpu<recfn::StatisticsOptions>();
  options.clock = [] { return Time(std::chrono::steady_clock::now().time_since_epoch()); };
  recfn::Statistics statistics(options);
  const Pair by_clock = serve_request();
  expect_split(statistics.stop(), by_clock);
}

TEST(Cpu, AForkedChildGoesByItsOwnClock) {
  recfn::Statistics statistics(with_cpu<recfn::StatisticsOptions>());
  serve_request();
  const pid_t child = ::fork();
  if (child == 0) {
    const Pair by_clock = serve_request();
    expect_split(statistics.stop(), by_clock);
    ::_exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// The kernel's count of the calling thread's reads, or -1.
long reads_so_far() {
  std::ifstream file("/proc/thread-self/io");
  long count = -1;
  for (std::string key; file >> key >> count;) {
    if (key == "syscr:") return count;
  }
  return -1;
}

TEST(Cpu, AGuardReadsNoFile) {
  const recfn::Statistics statistics(with_cpu<recfn::StatisticsOptions>());
  { RECFN_SCOPE("first"); }
  const long first = reads_so_far();
  if (first < 0) GTEST_SKIP() << "the kernel does not count reads";
  const long second = reads_so_far();
  for (int i = 0; i < 3; ++i) {
    RECFN_SCOPE("sleep");
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(reads_so_far() - second, second - first);
}

TEST(Cpu, AFiberIsBlockedWhileItIsSetAside) {
  recfn::Statistics statistics(with_cpu<recfn::StatisticsOptions>());
  recfn::ScopeStack fiber;
  {
    RECFN_SCOPE("fiber");
    fiber.swap_with_thread();
    spin(20ms);
    fiber.swap_with_thread();
  }
  EXPECT_GE(pair_of(statistics.stop(), "fiber", Measure::blocked).first, 10'000'000);
}

}  // namespace
}  // namespace measures_tests
