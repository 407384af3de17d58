// A background thread that runs a task at intervals. It takes none of the host's signals, and a
// forked child gets a new one.
#pragma once

#include <recfn/detail/config.hpp>

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

RECFN_NAMESPACE_BEGIN
namespace platform {

class Ticker {
 public:
  enum class InChild : bool { stops, goes_on };

  Ticker() = default;
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker() { stop(); }

  /// Call it once. The task first runs after one interval, and its exceptions are dropped. A fork
  /// does not wait for it. Throws std::system_error if there is no thread to be had.
  void start(const char* thread_name, std::chrono::nanoseconds interval, std::function<void()> task,
             InChild in_child = InChild::goes_on);

  /// Waits for a task that is running. Of several callers, only the first waits.
  void stop() noexcept;

 private:
  int spawn() noexcept;
  void run() noexcept;
  static void restart_all_in_child() noexcept;

  const char* thread_name_ = "";
  std::chrono::nanoseconds interval_{};
  std::function<void()> task_;
  InChild in_child_ = InChild::goes_on;
  pthread_t thread_{};
  Ticker* next_ = nullptr;  // Among those with a thread.
  std::mutex lock_;
  std::condition_variable wake_;
  bool stopping_ = false;
};

}  // namespace platform
RECFN_NAMESPACE_END
