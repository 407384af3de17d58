// Google Benchmark times one case after another, so drift falls between them. The ratios come from
// paired comparisons instead, in which the sides take turns.
#include <recfn/timer.hpp>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <thread>

#include "cases.hpp"
#include "subjects.hpp"

namespace bench {
namespace {

// One loop for all subjects, so that its placement favours none.
__attribute__((noinline, aligned(64))) void repeat(void (*subject)(), std::int64_t calls) {
  for (; calls > 0; --calls) subject();
}

recfn::Timer timer_of(const Side& side) {
  auto setting = std::make_shared<Setting>();
  recfn::Timer timer =
      recfn::Timer::from_block([side](std::int64_t n) { repeat(side.subject, n); });
  if (side.arrange) {
    // The calls after the switch bring the thread up to date and train the branch predictor.
    timer.on_enter([=] {
      *setting = side.arrange();
      repeat(side.subject, 200);
    });
    timer.on_leave([=] { setting->reset(); });
  }
  return timer.progress(false);
}

recfn::PairedOptions lasting(double seconds) {
  recfn::PairedOptions options;
  options.min_run_time = options.max_run_time = recfn::Seconds(seconds);
  options.block_time = recfn::Seconds(100e-6);
  return options;
}

void print_added(const recfn::PairedResult& result) {
  const auto& added = result.difference;
  std::printf("  %6.2f (%6.2f to %6.2f)", added.estimate.count() * 1e9, added.low.count() * 1e9,
              added.high.count() * 1e9);
}

// Both intervals hold together, so their extremes bound the ratio.
void print_share(const recfn::PairedResult& ours, const recfn::PairedResult& peer, double target) {
  const auto& a = ours.difference;
  const auto& b = peer.difference;
  const double share = a.estimate / b.estimate;
  std::printf("  %6.3f (%6.3f to %6.3f)", share, std::min(a.low / b.high, a.low / b.low),
              std::max(a.high / b.low, a.high / b.high));
  if (target > 0) std::printf("  target %.2f: %s", target, share <= target ? "met" : "MISSED");
}

void print_case(const Case& each, double seconds) {
  std::vector<recfn::Timer> sides = {timer_of(each.ours)};
  if (each.libtorch.subject != nullptr) sides.push_back(timer_of(each.libtorch));
  const auto results = recfn::compare_paired(timer_of({bare}), sides, lasting(seconds));
  std::printf("%-34s", each.name.c_str());
  for (const recfn::PairedResult& result : results) print_added(result);
  if (results.size() == 2) print_share(results[0], results[1], each.target);
  std::printf("\n");
}

void print_ratio(const std::string& name, const recfn::PairedResult& result) {
  std::printf("%-34s  %6.3f (%6.3f to %6.3f)\n", name.c_str(), result.ratio.estimate,
              result.ratio.low, result.ratio.high);
}

// A second thread that runs a subject, or rests, as it is told.
class Neighbour {
 public:
  using Subject = void (*)();

  Neighbour() = default;
  Neighbour(const Neighbour&) = delete;
  Neighbour& operator=(const Neighbour&) = delete;
  ~Neighbour() {
    stop_ = true;
    thread_.join();
  }

  void run(Subject subject) {
    wanted_ = subject;
    while (running_ != subject) std::this_thread::yield();
  }

 private:
  void work() {
    while (!stop_) {
      const Subject subject = wanted_;
      if (running_ != subject) running_ = subject;
      if (subject != nullptr) {
        repeat(subject, 1000);
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds(500));
      }
    }
  }

  std::atomic<Subject> wanted_{nullptr};
  std::atomic<Subject> running_{nullptr};
  std::atomic<bool> stop_{false};
  std::thread thread_{[this] { work(); }};
};

void print_two_threads(const std::string& name, const Side& side, double seconds) {
  const Setting setting = side.arrange ? side.arrange() : nullptr;
  Neighbour neighbour;
  const auto beside = [&](Neighbour::Subject other) {
    return timer_of({side.subject}).on_enter([&, other] { neighbour.run(other); });
  };
  const recfn::PairedResult result =
      recfn::compare_paired(beside(nullptr), beside(side.subject), lasting(seconds));
  print_ratio(name, result);
}

void print_in_library(const Case& each, double seconds) {
  const Setting setting = each.ours.arrange();
  const recfn::PairedResult result =
      recfn::compare_paired(timer_of({guarded}), timer_of({guarded_in_library}), lasting(seconds));
  print_ratio(each.name, result);
}

}  // namespace

void print_ratios(double seconds) {
  std::printf("\nNanoseconds added to a bare function, with 95%% intervals\n");
  std::printf("%-34s  %-25s  %-25s  %s\n", "", "recfn", "libtorch", "recfn / libtorch");
  for (const Case& each : cases()) print_case(each, seconds);
  if (cases().front().libtorch.subject == nullptr) {
    std::printf("libtorch was not found; set RECFN_TORCH_ROOT to compare with it.\n");
  }

  std::printf("\nTime of a call in a shared library / in the program (target 1.3)\n");
  for (const Case& each : cases()) {
    if (each.on_two_threads) print_in_library(each, seconds);
  }

  std::printf(
      "\nTime of a call while a second thread does the same / while it rests (target 1.1)\n");
  print_two_threads("no guard", {bare}, seconds);
  for (const Case& each : cases()) {
    if (each.on_two_threads) print_two_threads(each.name, each.ours, seconds);
  }
}

}  // namespace bench
