#include "platform/ticker.hpp"

#include <algorithm>
#include <new>
#include <string>
#include <system_error>
#include <utility>

#include "platform/process.hpp"
#include "platform/thread.hpp"
#include "platform/worker.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::mutex tickers_lock;
Ticker* newest_ticker = nullptr;

}  // namespace

void Ticker::start(const char* thread_name, std::chrono::nanoseconds interval,
                   std::function<void()> task, InChild in_child) {
  static std::once_flag once;
  std::call_once(once, [] {
    add_fork_hooks([] { tickers_lock.lock(); }, [] { tickers_lock.unlock(); },
                   &restart_all_in_child);
  });
  thread_name_ = thread_name;
  // A deadline must not overflow.
  interval_ = std::min<std::chrono::nanoseconds>(interval, std::chrono::hours(24 * 365 * 100));
  task_ = std::move(task);
  in_child_ = in_child;

  const std::lock_guard<std::mutex> lock(tickers_lock);
  if (const int error = spawn()) {
    throw std::system_error(error, std::generic_category(),
                            std::string("recfn: cannot start the thread ") + thread_name);
  }
  next_ = std::exchange(newest_ticker, this);
}

void Ticker::stop() noexcept {
  {
    const std::lock_guard<std::mutex> lock(tickers_lock);
    Ticker** link = &newest_ticker;
    while (*link != nullptr && *link != this) link = &(*link)->next_;
    if (*link == nullptr) return;
    *link = next_;
  }
  {
    const std::lock_guard<std::mutex> lock(lock_);
    stopping_ = true;
  }
  wake_.notify_one();
  const CancellationShield shield;
  ::pthread_join(thread_, nullptr);
}

int Ticker::spawn() noexcept {
  const auto enter = [](void* self) -> void* {
    static_cast<Ticker*>(self)->run();
    return nullptr;
  };
  return start_without_signals(thread_, enter, this);
}

void Ticker::run() noexcept {
  ::pthread_setname_np(::pthread_self(), thread_name_);
  std::unique_lock<std::mutex> lock(lock_);
  while (!wake_.wait_for(lock, interval_, [this] { return stopping_; })) {
    lock.unlock();
    try {
      task_();
    } catch (...) {
      // Out of memory, as a rule. The next turn tries again.
    }
    lock.lock();
  }
}

void Ticker::restart_all_in_child() noexcept {
  for (Ticker** link = &newest_ticker; *link != nullptr;) {
    Ticker& ticker = **link;
    // The thread that held the one or waited on the other is gone.
    ::new (&ticker.lock_) std::mutex;
    ::new (&ticker.wake_) std::condition_variable;
    if (ticker.in_child_ == InChild::goes_on && ticker.spawn() == 0) {
      link = &ticker.next_;
    } else {
      *link = ticker.next_;
    }
  }
  tickers_lock.unlock();
}

}  // namespace platform
RECFN_NAMESPACE_END
