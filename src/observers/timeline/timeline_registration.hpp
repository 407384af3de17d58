// Owns a recording and its registration, and restarts it in forked children.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/observer.hpp>

#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "observers/timeline/timeline_observer.hpp"
#include "platform/fork.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

class TimelineRegistration {
 public:
  enum class Reach : bool { all_threads, this_context };

  /// `observer` is the recording's, with its options set. The other two are as for a
  /// budget::Membership. Throws std::system_error and std::bad_alloc.
  TimelineRegistration(std::shared_ptr<timeline::TimelineObserver> recording, Observer observer,
                       Reach reach, double share, std::vector<std::string> exempt = {});
  TimelineRegistration(const TimelineRegistration&) = delete;
  TimelineRegistration& operator=(const TimelineRegistration&) = delete;
  ~TimelineRegistration();

  /// Null once stopped.
  std::shared_ptr<const timeline::TimelineObserver> recording() const noexcept;

  /// Removes the observer and lets go of the recording. True for the first caller.
  bool stop() noexcept;

 private:
  static void restart_in_child(void* context) noexcept;

  ObserverHandle handle_;
  // These two are guarded by the ForkLock.
  std::shared_ptr<timeline::TimelineObserver> recording_;
  std::unique_ptr<budget::Membership> membership_;
  platform::ForkListener fork_listener_{&restart_in_child, this};
};

/// The settings that ProfilerOptions and FlightRecorderOptions share.
template <class Options>
timeline::TimelineObserver::Settings settings_from(const Options& options) {
  if (options.memory_limit < timeline::Chunk::min_bytes) {
    throw std::invalid_argument("recfn: memory_limit must be at least 4096 bytes, not " +
                                std::to_string(options.memory_limit));
  }
  if (options.min_duration.count() < 0) {
    throw std::invalid_argument("recfn: min_duration must not be negative, but is " +
                                std::to_string(options.min_duration.count()) + " ns");
  }
  timeline::TimelineObserver::Settings settings;
  settings.memory_limit = options.memory_limit;
  settings.record_inputs = options.record_inputs;
  settings.record_outputs = options.record_outputs;
  settings.sampling = options.sampling;
  settings.sampling_roots = options.sampling_roots;
  settings.clock = options.clock;
  settings.min_duration = options.min_duration;
  settings.sources = measures::Sources::of(options);
  return settings;
}

/// Runs `start`, and gives a lack of memory the form that the constructors promise.
template <class Start>
auto start_or_throw(Start start) {
  try {
    return start();
  } catch (const std::bad_alloc&) {
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory),
                            "recfn: cannot start recording");
  }
}

}  // namespace detail
RECFN_NAMESPACE_END
