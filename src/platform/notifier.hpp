// Wakes a waiting thread from where a lock cannot be used: a guard or a signal handler. It keeps
// errno, and is no cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// A waiter takes count(), then looks for work, then waits; so it misses no notification.
class Notifier {
 public:
  static constexpr std::chrono::nanoseconds for_ever = std::chrono::nanoseconds::max();

  std::uint32_t count() const noexcept { return count_.load(); }
  /// Async-signal-safe.
  void notify() noexcept;
  /// Returns once the count is not `seen`, after `timeout`, or for no reason.
  void wait(std::uint32_t seen, std::chrono::nanoseconds timeout = for_ever) const noexcept;

 private:
  std::atomic<std::uint32_t> count_{0};
};

}  // namespace platform
RECFN_NAMESPACE_END
