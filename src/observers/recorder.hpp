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

#include "observers/recording.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

class Recorder {
 public:
  enum class Reach : bool { all_threads, this_context };

  /// Throws std::invalid_argument, std::system_error and std::bad_alloc.
  Recorder(std::shared_ptr<recording::Recording> recording, std::vector<std::string> categories,
           std::vector<std::string> names, Reach reach);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Null once stopped.
  std::shared_ptr<const recording::Recording> recording() const noexcept;

  /// Removes the observer and lets go of the recording. True for the first caller.
  bool stop() noexcept;

 private:
  static void before_fork() noexcept;
  static void after_fork_in_parent() noexcept;
  static void after_fork_in_child() noexcept;

  // These two are guarded by the lock of the list of recorders.
  std::shared_ptr<recording::Recording> recording_;
  Recorder* next_ = nullptr;
  ObserverHandle handle_;
};

/// The settings that ProfilerOptions and FlightRecorderOptions share.
template <class Options>
recording::Recording::Settings settings_from(const Options& options) {
  if (options.memory_limit < recording::Chunk::min_bytes) {
    throw std::invalid_argument("recfn: memory_limit must be at least 4096 bytes, not " +
                                std::to_string(options.memory_limit));
  }
  return {options.memory_limit,  0,
          options.record_inputs, options.record_outputs,
          options.sampling,      options.sampling_roots,
          options.clock};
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
