// Mixes every operation on several threads, and holds the results against plain counts.
//
//   stress FIRST_SEED ROUNDS [SECONDS]     stops after ROUNDS, or once SECONDS have passed
//
// The seed fixes what each thread does; the interleaving is the machine's.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/scope_stack.hpp>
#include <recfn/statistics.hpp>

#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <optional>
#include <random>
#include <thread>

#define REQUIRE(condition) require(static_cast<bool>(condition), #condition, __LINE__)

namespace {

using recfn::Call;

// A sanitizer's allocator may be locked by another thread at the fork, which hangs the child.
// So may qemu's own lock for starting threads.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(EMULATED)
constexpr bool can_fork = false;
#elif defined(__has_feature)
constexpr bool can_fork = !(__has_feature(address_sanitizer) || __has_feature(thread_sanitizer));
#else
constexpr bool can_fork = true;
#endif

std::atomic<unsigned> round_seed{0};

void require(bool holds, const char* condition, int line) {
  if (holds) return;
  std::fprintf(stderr, "seed %u, line %d: %s\n", round_seed.load(), line, condition);
  std::abort();
}

struct Tally {
  std::atomic<long> starts{0};
  std::atomic<long> ends{0};
};

// Per-call state that counts its copies, so that none is lost or destroyed twice.
const std::shared_ptr<int> live_states = std::make_shared<int>();

// An observer whose tally is freed as soon as it is removed.
struct Visitor {
  std::unique_ptr<Tally> tally = std::make_unique<Tally>();
  recfn::ObserverHandle handle;

  explicit Visitor(std::uint64_t traits) {
    recfn::Observer observer(
        [to = tally.get()](const Call& call) {
          ++to->starts;
          return std::make_pair(call.site_id(), live_states);
        },
        [to = tally.get()](const Call& call, const auto& state) {
          REQUIRE(state.first == call.site_id());
          REQUIRE(++to->ends <= to->starts);
        });
    observer.needs_ids((traits & 1) != 0)
        .needs_inputs((traits & 2) != 0)
        .needs_outputs((traits & 4) != 0);
    if (traits % 5 == 0) observer.sampling(0.3);
    if (traits % 7 == 0) observer.sampling_roots(0.5);
    if (traits % 11 == 0) observer.sampling_sites(0.5).names("*a*");
    if (traits % 13 < 4) observer.exclude({"plain", "early"});
    handle = traits % 3 == 0 ? recfn::add_thread_observer(observer)
                             : recfn::add_global_observer(observer);
  }
};

void check_shape(const recfn::Trace& trace) {
  for (const recfn::Trace::Thread& thread : trace.threads) {
    for (std::size_t i = 0; i < thread.scopes.size(); ++i) {
      const recfn::Trace::Scope& scope = thread.scopes[i];
      REQUIRE(scope.site < trace.sites.size() && scope.duration.count() >= 0);
      REQUIRE(scope.parent == recfn::Trace::none || scope.parent < i);
    }
  }
}

void fork_and_observe() {
#ifndef _WIN32
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    Visitor visitor(1);
    RECFN_BEGIN("in the child").end();
    REQUIRE(visitor.handle.drain(std::chrono::seconds(0)) && visitor.tally->ends == 1);
    REQUIRE(visitor.handle.remove());
    ::_exit(0);
  }
  int status = -1;
  REQUIRE(::waitpid(child, &status, 0) == child && status == 0);
#endif
}

struct Fiber {
  Fiber() = default;
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() {
    resume([this] { scope.end(); });
  }

  template <class Work>
  void resume(Work work) {
    stack.swap_with_thread();
    work();
    stack.swap_with_thread();
  }

  recfn::ScopeStack stack;
  recfn::RecordFunction scope;
};

// What the threads of a round share.
struct World {
  std::atomic<long> emitted{0};
  std::optional<recfn::FlightRecorder> recorder;

  std::mutex mutex;
  recfn::AsyncRecordFunction pending[8];
  recfn::Context contexts[8];
  std::unique_ptr<Fiber> fibers[8];
};

class Worker {
 public:
  Worker(World& world, std::uint64_t seed) : world_(world), random_(seed) {
    recfn::seed_sampling(seed);
  }

  void run(int steps) {
    for (int i = 0; i < steps; ++i) step(0);
  }

 private:
  void step(int depth) {
    const std::uint64_t roll = random_() % 1000;
    if (roll < 800 && depth < 6) return scope(depth);
    if (roll < 900) return trade_async();
    if (roll < 940) return trade_context(depth);
    if (roll < 950) return unobserved();
    if (roll < 960) return switch_fiber(depth);
    if (roll < 975) return wake_own_site();
    if (roll < 992) return change_observer();
    rare_event();
  }

  void children(int depth) {
    for (std::uint64_t left = random_() % 3; left > 0; --left) step(depth + 1);
  }

  void scope(int depth) {
    ++world_.emitted;
    const std::uint64_t form = random_() % 8;
    if (form == 0) {
      RECFN_DYNAMIC_SCOPE("name " + std::to_string(depth), "depth", depth);
      children(depth);
    } else if (form == 1) {
      recfn::RecordFunction early = RECFN_BEGIN("early");
      early.output("depth", depth);
      ++world_.emitted;
      RECFN_SCOPE("outlasts");
      early.end();
      children(depth);
    } else {
      RECFN_SCOPE("plain");
      if (form == 2) RECFN_INSTANT("instant");
      children(depth);
    }
  }

  // Leaves an async scope for any thread to end, and ends one that was left.
  void trade_async() {
    ++world_.emitted;
    recfn::AsyncRecordFunction scope = RECFN_BEGIN_ASYNC("async");
    const std::lock_guard<std::mutex> lock(world_.mutex);
    std::swap(scope, world_.pending[random_() % 8]);
  }

  void trade_context(int depth) {
    recfn::Context context = recfn::Context::current();
    {
      const std::lock_guard<std::mutex> lock(world_.mutex);
      std::swap(context, world_.contexts[random_() % 8]);
    }
    const recfn::ContextGuard use(context);
    children(depth);
  }

  // Leaves a fiber with an open scope for any thread to go on with, and finishes one that was left.
  void switch_fiber(int depth) {
    auto fiber = std::make_unique<Fiber>();
    ++world_.emitted;
    fiber->resume([&] { fiber->scope = RECFN_BEGIN("fiber"); });
    {
      const std::lock_guard<std::mutex> lock(world_.mutex);
      std::swap(fiber, world_.fibers[random_() % 8]);
    }
    if (fiber) fiber->resume([&] { children(depth); });
  }

  // Other threads mute the site all the while, but no call after the waking may be missed.
  void wake_own_site() {
    const auto call = [this] {
      ++world_.emitted;
      RECFN_SCOPE("woken");
    };
    std::uint32_t site = 0;
    int seen = 0;
    const auto start = [&](const Call& each) {
      ++seen;
      each.set_site_rate(site = each.site_id(), 0);
    };
    recfn::ObserverHandle handle =
        recfn::add_thread_observer(recfn::Observer(start).names("woken").sampling_sites());
    for (int round = 1; round <= 4; ++round) {
      call();
      call();
      REQUIRE(seen == round);
      handle.set_site_rate(site, 1);
    }
  }

  static void unobserved() {
    const recfn::EnabledGuard off(false);
    RECFN_SCOPE("unobserved");
  }

  void change_observer() {
    const std::uint64_t roll = random_() % 4;
    if (!visitor_) {
      visitor_.emplace(random_());
    } else if (roll == 0) {
      visitor_->handle.enable();
    } else if (roll == 1) {
      if (visitor_->handle.drain(std::chrono::seconds(0))) {
        REQUIRE(visitor_->tally->starts == visitor_->tally->ends);
      }
    } else {
      visitor_.reset();
    }
  }

  void rare_event() {
    const std::uint64_t roll = random_() % 16;
    if (roll < 2 && profiler_) {
      check_shape(profiler_->snapshot());
    } else if (roll < 8 && profiler_) {
      check_shape(profiler_->stop());
      profiler_.reset();
    } else if (roll == 8) {
      recfn::ProfilerOptions options;
      options.record_inputs = options.record_outputs = random_() % 2 == 0;
      profiler_.emplace(options);
    } else if (roll == 9 && world_.recorder) {
      world_.recorder->dump();
      check_shape(world_.recorder->snapshot());
    } else if (roll == 10 && can_fork) {
      fork_and_observe();
    } else if (roll > 12 && !is_short_lived_) {
      std::thread(recfn::with_context([&world = world_, seed = random_()] {
        Worker helper(world, seed);
        helper.is_short_lived_ = true;
        helper.run(5);
      })).join();
    }
  }

  World& world_;
  std::mt19937_64 random_;
  bool is_short_lived_ = false;
  std::optional<Visitor> visitor_;
  std::optional<recfn::Profiler> profiler_;
};

long count_calls(const recfn::Summary& summary) {
  long calls = 0;
  for (const recfn::ScopeStats& row : summary.rows) calls += static_cast<long>(row.calls);
  return calls + static_cast<long>(summary.dropped);
}

// Each round has another set of lasting observers, down to none, so that muted sites and the idle
// state are reached too.
void play_round(unsigned seed, const std::filesystem::path& folder) {
  round_seed = seed;
  World world;
  std::optional<Visitor> reference;
  std::optional<recfn::Statistics> statistics;
  std::optional<recfn::Profiler> profiler;
  std::optional<recfn::Statistics> budgeted;
  if (seed % 3 == 0) {
    recfn::StatisticsOptions options;
    options.overhead_budget = 1e-4;
    budgeted.emplace(options);
  }
  if (seed % 4 == 1) reference.emplace(8);
  if (seed % 4 >= 2) statistics.emplace();
  if (seed % 4 == 3) {
    profiler.emplace();
    recfn::FlightRecorderOptions options;
    options.memory_per_thread = 16 << 10;
    options.dump_path = (folder / "dump.json").string();
    options.min_dump_interval = {};
    world.recorder.emplace(options);
  }

  std::thread threads[4];
  for (unsigned i = 0; i < 4; ++i) {
    threads[i] = std::thread([&, i] { Worker(world, seed * 4ULL + i).run(1500); });
  }
  for (std::thread& thread : threads) thread.join();
  for (recfn::AsyncRecordFunction& scope : world.pending) scope.end();
  for (std::unique_ptr<Fiber>& fiber : world.fibers) fiber.reset();

  if (reference)
    REQUIRE(reference->tally->starts == world.emitted && reference->tally->ends == world.emitted);
  if (statistics) REQUIRE(count_calls(statistics->stop()) == world.emitted);
  if (profiler) REQUIRE(static_cast<long>(profiler->stop().size()) == world.emitted);
  if (budgeted) REQUIRE(budgeted->stop().find("plain") != nullptr);
  if (world.recorder) {
    world.recorder->flush();
    REQUIRE(world.recorder->dump_counts().failed == 0);
  }
  REQUIRE(live_states.use_count() == 1);
  const recfn::Diagnostics losses = recfn::diagnostics();
  REQUIRE(losses.lost_scopes + losses.lost_contexts + losses.misplaced_ends == 0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3 || argc > 4) {
    std::fprintf(stderr, "usage: stress FIRST_SEED ROUNDS [SECONDS]\n");
    return 2;
  }
  const auto first = static_cast<unsigned>(std::stoul(argv[1]));
  const auto rounds = static_cast<unsigned>(std::stoul(argv[2]));
  const auto deadline =
      argc == 4 ? std::chrono::steady_clock::now() + std::chrono::seconds(std::stol(argv[3]))
                : std::chrono::steady_clock::time_point::max();
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("recfn-stress-" + std::to_string(::getpid()));
  std::filesystem::create_directories(folder);

  unsigned played = 0;
  while (played < rounds && std::chrono::steady_clock::now() < deadline) {
    play_round(first + played++, folder);
    REQUIRE(!recfn::is_active());
  }
  std::filesystem::remove_all(folder);
  std::printf("%u rounds agree with the reference counts\n", played);
}
