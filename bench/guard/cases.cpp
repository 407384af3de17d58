#include "cases.hpp"

#include <recfn/observer.hpp>

#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "subjects.hpp"

namespace bench {
namespace {

constexpr double low_rate = 1e-4;

recfn::Observer empty_observer() {
  return recfn::Observer([](const recfn::Call&) {}, [](const recfn::Call&) {});
}

Side with(void (*subject)(), const recfn::Observer& observer, int count = 1) {
  return {subject, [=] {
            auto handles = std::make_shared<std::vector<recfn::ObserverHandle>>();
            for (int i = 0; i < count; ++i)
              handles->push_back(recfn::add_global_observer(observer));
            return handles;
          }};
}

Side alone(void (*subject)()) { return with(subject, empty_observer(), 0); }

Side libtorch_with([[maybe_unused]] double rate, [[maybe_unused]] int count) {
#ifdef RECFN_BENCH_HAS_TORCH
  return {libtorch::guarded, [=] {
            for (int i = 0; i < count; ++i) libtorch::add_empty_observer(rate);
            return Setting(nullptr, [](void*) { libtorch::clear_observers(); });
          }};
#else
  return {};
#endif
}

// The observer outlives its thread, which is the same to us as a thread that sleeps.
Setting another_threads_observer() {
  auto add = [] { return recfn::add_thread_observer(empty_observer()); };
  return std::make_shared<recfn::ObserverHandle>(std::async(std::launch::async, add).get());
}

class Churn {
 public:
  Churn() = default;
  Churn(const Churn&) = delete;
  Churn& operator=(const Churn&) = delete;
  ~Churn() {
    stop_ = true;
    thread_.join();
  }

 private:
  recfn::ObserverHandle steady_ = recfn::add_global_observer(empty_observer());
  std::atomic<bool> stop_{false};
  std::thread thread_{[this] {
    while (!stop_) recfn::add_global_observer(empty_observer()).remove();
  }};
};

}  // namespace

const std::vector<Case>& cases() {
  static const std::vector<Case> all = {
      {"idle", alone(guarded), libtorch_with(1, 0), 0.05, true},
      {"sampled at 1e-4", with(guarded, empty_observer().sampling(low_rate)),
       libtorch_with(low_rate, 1), 0.10, true},
      {"one observer", with(guarded, empty_observer()), libtorch_with(1, 1), 0.10, true},
      {"its four calls alone", alone(four_calls), libtorch_with(1, 1)},
      {"two observers", with(guarded, empty_observer(), 2), libtorch_with(1, 2), 0.25},
      {"four observers", with(guarded, empty_observer(), 4), libtorch_with(1, 4), 0.35, true},
      {"one observer with ids", with(guarded, empty_observer().needs_ids()), libtorch_with(1, 1),
       0.25},
      {"dynamic name", with(guarded_dynamic, empty_observer()), libtorch_with(1, 1), 0.35},
      {"async", with(guarded_async, empty_observer()), libtorch_with(1, 1), 0.35},
      {"one observer, run-time site", with(guarded_at_runtime_site, empty_observer())},
      {"two inputs, idle", alone(guarded_with_inputs)},
      {"two inputs, not wanted", with(guarded_with_inputs, empty_observer())},
      {"two inputs, wanted", with(guarded_with_inputs, empty_observer().needs_inputs())},
      {"filtered out, so muted", with(guarded, empty_observer().categories("db"))},
      {"site sampled at 1e-4", with(guarded, empty_observer().sampling_sites(low_rate))},
      {"roots sampled at 1e-4", with(guarded, empty_observer().sampling_roots(low_rate))},
      {"beside another thread's observer", {guarded, another_threads_observer}},
      {"shared library, idle", alone(guarded_in_library)},
      {"shared library, sampled at 1e-4",
       with(guarded_in_library, empty_observer().sampling(low_rate))},
      {"shared library, one observer", with(guarded_in_library, empty_observer())},
      {"one observer under churn", {guarded, [] { return std::make_shared<Churn>(); }}},
  };
  return all;
}

}  // namespace bench
