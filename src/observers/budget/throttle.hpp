// The half of a budget that runs in callbacks. It counts each thread's calls of each site, ends
// looks, and brakes a burst. It takes no lock, stays off the heap and keeps errno.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "observers/budget/controller.hpp"
#include "platform/background_thread.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {

/// What all observers under a budget are to do with one site.
struct alignas(8) SiteRate {
  /// 0 unless the site is muted. Then a sample in the present look stands for this many times its
  /// period, or for nothing if this is negative.
  float look_weight;
  std::uint16_t period;  // 0 stands for 1.
  /// Differs between looks.
  std::uint16_t look;

  bool muted() const noexcept { return look_weight != 0; }
  bool throttled() const noexcept { return period > 1; }
  double rate() const noexcept { return throttled() ? 1.0 / period : 1; }
};

struct SiteState {
  std::atomic<SiteRate> rate;
  /// While it is muted: the tick up to which its calls have been counted or estimated.
  std::atomic<std::uint64_t> covered_until;
  /// The numbers of the last steps that found it throttled, and muted.
  std::atomic<std::uint32_t> throttled_in_step;
  std::atomic<std::uint32_t> muted_in_step;
};

/// One thread's use of one site. Only that thread writes it, except where noted.
struct SiteUse {
  std::atomic<double> calls;
  std::atomic<double> calls_seen;  // The stepper writes it.
  /// Calls in a second, if the brake acted on them. The stepper clears it.
  std::atomic<float> burst;
  /// A moving mean of its calls' durations.
  std::atomic<float> ticks;
  std::uint32_t samples;
  /// When `samples` was last a multiple of those between checks.
  std::uint64_t checked_at;
};

/// What a start callback is to do with its call.
struct Sample {
  /// Multiplies Call::weight(). If it is 0, the call is to be ignored.
  double weight = 1;
  /// Other calls of the site are being skipped.
  bool throttled = false;
  SiteUse* use = nullptr;

  void end(std::uint64_t ticks) const noexcept {
    if (use == nullptr) return;
    const float mean = use->ticks.load(std::memory_order_relaxed);
    use->ticks.store(mean + (static_cast<float>(ticks) - mean) / 16, std::memory_order_relaxed);
  }
};

/// Never destroyed. All but begin() is for one caller at a time, the stepper.
class Throttle {
 public:
  Throttle(const platform::Clock& clock, bool time_is_real,
           platform::BackgroundThread& stepper) noexcept
      : clock_(clock), time_is_real_(time_is_real), stepper_(stepper) {}

  /// Before the first begin(). Throws std::bad_alloc.
  void set_budget(double budget, const Costs& costs);
  /// Adds `change` to the users of a pattern whose sites are never throttled. Throws
  /// std::bad_alloc.
  void exempt(const std::string& pattern, int change);
  bool is_exempt(std::uint32_t site) const noexcept;

  /// `base_rate` is what the observer's other forms of sampling let through.
  Sample begin(const Call& call, double base_rate) noexcept;

  SiteState& site(std::uint32_t id) const noexcept { return sites_[id]; }
  /// No site from this id on has been throttled.
  std::uint32_t site_bound() const noexcept { return site_bound_.load(); }
  void set_rate(std::uint32_t id, SiteRate rate) noexcept;

  /// Visits the sites that were called since the last visit: (thread, site, use, calls).
  void take_counts(
      const std::function<void(std::uint32_t, std::uint32_t, SiteUse&, double)>& visit);

  /// Samples of muted sites count for nothing from the one call until the other.
  void prepare_look() noexcept { look_end_.store(0); }
  void open_look(std::uint64_t ticks, Seconds most_cost) noexcept;

  /// Whether the brake has acted since the last call.
  bool take_braked() noexcept { return braked_.exchange(false); }
  /// Has the stepper woken once a thread has made a good many calls.
  void wake_stepper_when_busy() noexcept { stepper_sleeps_.store(true); }

 private:
  struct ThreadUse;
  struct Pattern {
    std::string text;
    std::atomic<int> users;
    Pattern* next;
  };

  ThreadUse* add_thread(std::uint32_t index) noexcept;
  double weight_in_look(const Call& call, ThreadUse& thread, SiteUse& use, SiteRate rate) noexcept;
  void check_for_burst(const Call& call, ThreadUse& thread, SiteUse& use, SiteRate rate) noexcept;
  void brake(const Call& call, SiteUse& use, SiteRate before, Throttling throttling,
             double calls) noexcept;
  void apply(const Call& call, SiteRate rate, bool mute) const noexcept;
  double seconds_in(std::uint64_t ticks) const noexcept {
    return static_cast<double>(ticks) * clock_.period() * 1e-9;
  }

  const platform::Clock& clock_;
  /// Otherwise measuring takes none of the clock's time.
  const bool time_is_real_;
  platform::BackgroundThread& stepper_;
  SiteState* sites_ = nullptr;
  std::atomic<ThreadUse*>* threads_ = nullptr;
  std::atomic<std::uint32_t> site_bound_{0};
  std::atomic<std::uint32_t> thread_bound_{0};
  std::atomic<Pattern*> patterns_{nullptr};
  std::atomic<double> budget_{0};
  std::atomic<double> measured_cost_{0};
  std::atomic<double> sampled_cost_{0};
  std::atomic<double> skipped_cost_{0};

  alignas(64) std::atomic<std::uint64_t> look_end_{0};
  std::atomic<std::uint64_t> look_ticks_{0};
  std::atomic<double> most_look_cost_{0};
  /// The latest of the threads' own ends.
  std::atomic<std::uint64_t> look_closes_{0};
  std::atomic<bool> braked_{false};
  std::atomic<bool> stepper_sleeps_{true};
};

}  // namespace budget
RECFN_NAMESPACE_END
