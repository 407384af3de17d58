// A scope comes back with its exact times, whichever form of record held it.
#include <recfn/flight_recorder.hpp>
#include <recfn/load.hpp>
#include <recfn/profiler.hpp>

#include <filesystem>
#include <random>
#include <thread>
#include <vector>

#include "observers/timeline/event_format.hpp"
#include "observers/timeline/trace_checks.hpp"

namespace record_forms_tests {

using namespace trace_checks;
namespace timeline = recfn::timeline;

// A name, the time since the scope before it ended, and a duration.
using Scopes = std::vector<std::tuple<std::string, std::int64_t, std::int64_t>>;

// Mostly short times, and else one that is close to a limit of some form.
std::int64_t draw_time(std::mt19937& random) {
  constexpr std::int64_t limits[] = {timeline::short_duration_limit, timeline::short_end_limit,
                                     timeline::compact_duration_limit};
  const auto few = static_cast<std::int64_t>(random() % 4);
  return random() % 8 != 0 ? 1 + few : limits[random() % 3] - few;
}

Scopes run_random_scopes(unsigned seed) {
  std::mt19937 random(seed);
  Scopes scopes(20'000);
  for (auto& [name, gap, duration] : scopes) {
    pass(nanoseconds(gap = draw_time(random)));
    duration = draw_time(random);
    if (random() % 16 != 0) {
      RECFN_SCOPE("plain");
      name = "plain";
      pass(nanoseconds(duration));
    } else {
      RECFN_DYNAMIC_SCOPE(name.assign(1 + random() % 20, 'n'));
      pass(nanoseconds(duration));
    }
  }
  return scopes;
}

void expect_the_latest_of(Scopes run, const Trace& trace, std::size_t at_least) {
  Scopes kept;
  nanoseconds last_end{};
  for (const Trace::Scope& scope : trace.threads.at(0).scopes) {
    kept.emplace_back(trace.sites[scope.site].name, (scope.begin - last_end).count(),
                      scope.duration.count());
    last_end = scope.begin + scope.duration;
  }
  ASSERT_GE(kept.size(), at_least);
  ASSERT_LE(kept.size(), run.size());
  run.erase(run.begin(), run.end() - static_cast<std::ptrdiff_t>(kept.size()));
  std::get<1>(kept[0]) = std::get<1>(run[0]);
  EXPECT_TRUE(kept == run);
}

TEST(RecordForms, AProfilerKeepsEveryTime) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    recfn::Profiler profiler(on_fake_clock<recfn::ProfilerOptions>());
    const Scopes run = run_random_scopes(seed);
    expect_the_latest_of(run, profiler.stop(), run.size());
  }
}

TEST(RecordForms, ARingKeepsTheTimesOfWhatIsLeftInIt) {
  auto options = on_fake_clock<recfn::FlightRecorderOptions>();
  options.memory_per_thread = 16 << 10;
  for (unsigned seed = 0; seed < 5; ++seed) {
    const recfn::FlightRecorder recorder(options);
    const Scopes run = run_random_scopes(seed);
    expect_the_latest_of(run, recorder.snapshot(), 500);
  }
}

TEST(RecordForms, ADumpKeepsTheTimesWhereverItsSizeCutsABlock) {
  auto options = on_fake_clock<recfn::FlightRecorderOptions>();
  options.dump_path = testing::TempDir() + "recfn-forms-" + std::to_string(::getpid()) + ".json";
  for (unsigned seed = 0; seed < 5; ++seed) {
    options.dump_size = 20'000 + 1'000 * seed;
    recfn::FlightRecorder recorder(options);
    Scopes run;
    std::thread([&] { run = run_random_scopes(seed); }).join();
    ASSERT_TRUE(recorder.dump());
    recorder.flush();
    const Trace trace = recfn::load_trace(options.dump_path);
    EXPECT_LE(trace.size(), options.dump_size / 8);
    expect_the_latest_of(run, trace, 1'000);
    std::filesystem::remove(options.dump_path);
  }
}

TEST(RecordForms, AScopeTakesEightBytesUnlessItIsLongOrFarFromTheLast) {
  const auto bytes_for_each = [](std::uint64_t gap, std::uint64_t duration) {
    auto options = on_fake_clock<recfn::ProfilerOptions>();
    options.memory_limit = 1 << 20;
    recfn::Profiler profiler(options);
    for (int i = 0; i < 140'000; ++i) {
      pass(nanoseconds(gap));
      RECFN_SCOPE("plain");
      pass(nanoseconds(duration));
    }
    return static_cast<double>(options.memory_limit) / static_cast<double>(profiler.stop().size());
  };
  EXPECT_NEAR(bytes_for_each(100, 100), 8, 0.1);
  EXPECT_NEAR(bytes_for_each(0, timeline::short_duration_limit), 16, 0.1);
  EXPECT_NEAR(bytes_for_each(timeline::short_end_limit, 0), 16, 0.1);
}

}  // namespace record_forms_tests
