// Lets a signal handler do work that needs the heap and locks. The interrupted thread may be in the
// middle of malloc, so the work is done in a copy of the process, where it can harm nothing.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// The host's fork hooks do not run, and it gets no SIGCHLD. In the copy, is_process_copy() is true
/// and process_id() is the host's. All of this is async-signal-safe.
class ProcessCopy {
 public:
  enum class Outcome : std::uint8_t { running, done, failed };

  /// The work is taken to be stuck on a lock if it sleeps before it has called done_with_locks().
  explicit ProcessCopy(void (*work)()) noexcept;
  ProcessCopy(const ProcessCopy&) = delete;
  ProcessCopy& operator=(const ProcessCopy&) = delete;
  /// Kills a copy that is still running, as does the death of the calling thread.
  ~ProcessCopy();

  /// False if the system refused to make one.
  explicit operator bool() const noexcept { return child_ > 0; }
  /// Does not wait.
  Outcome outcome() noexcept;

  /// Does nothing outside a copy.
  static void done_with_locks() noexcept;

 private:
  long child_;
  Outcome outcome_ = Outcome::running;
};

}  // namespace platform
RECFN_NAMESPACE_END
