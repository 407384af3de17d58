#include "platform/background_thread.hpp"

#include <string>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"
#include "platform/clock.hpp"
#include "platform/own_thread.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::atomic<bool> some_to_resume{false};
std::atomic<std::int64_t> background_nanoseconds{0};

}  // namespace

std::error_code BackgroundThread::start() noexcept {
  return claim(State::idle) || claim(State::to_resume) ? spawn() : std::error_code();
}

void BackgroundThread::start_or_throw() {
  if (const std::error_code error = start()) {
    throw std::system_error(error, std::string("recfn: cannot start the thread ") + name_);
  }
}

std::error_code BackgroundThread::spawn() noexcept {
  const base::ErrnoKeeper keeper;
  const auto enter = [](void* self) -> void* {
    static_cast<BackgroundThread*>(self)->run();
    return nullptr;
  };
  const int code = start_own_thread(thread_, enter, this);
  state_.store(code == 0 ? State::started : State::idle);
  return {code, std::generic_category()};
}

void BackgroundThread::run() noexcept {
  thread_id_.store(thread_id());
  ::pthread_setname_np(::pthread_self(), name_);
  std::chrono::nanoseconds counted{};
  for (std::chrono::nanoseconds delay = first_delay_;;) {
    const std::chrono::nanoseconds since = monotonic_time();
    for (auto left = delay; left.count() > 0 && woken_.count() == wakes_served_;) {
      woken_.wait(wakes_served_, left);
      if (delay != until_woken) left = delay - (monotonic_time() - since);
    }
    wakes_served_ = woken_.count();
    if (state_.load() == State::stopped) return;
    delay = task_();
    const std::chrono::nanoseconds used = thread_cpu_time();
    background_nanoseconds.fetch_add((used - std::exchange(counted, used)).count());
  }
}

void BackgroundThread::stop() noexcept {
  State state = state_.load();
  for (Backoff backoff;
       state == State::starting || !state_.compare_exchange_strong(state, State::stopped);
       state = state_.load()) {
    backoff.wait();
  }
  if (state != State::started) return;
  wake();
  const base::CancellationShield shield;
  if (is_calling_thread()) {
    ::pthread_detach(thread_);
  } else {
    ::pthread_join(thread_, nullptr);
  }
}

bool BackgroundThread::is_calling_thread() const noexcept {
  return thread_id_.load() == thread_id();
}

void BackgroundThread::on_fork(void* context) noexcept {
  auto& self = *static_cast<BackgroundThread*>(context);
  self.thread_id_.store(0);
  const State state = self.state_.load();
  if (state == State::idle || state == State::stopped) return;
  self.state_.store(self.in_child_ == InChild::resumes ? State::to_resume : State::idle);
  some_to_resume.store(true);
}

// Guards call this, so it does not wait for the lock. Starting a thread allocates, and so comes
// after it; stop() waits for a thread that was claimed.
void BackgroundThread::resume_all() noexcept {
  while (some_to_resume.load(std::memory_order_relaxed)) {
    void* claimed = nullptr;
    if (const ForkLock lock{ForkLock::IfFree{}}) {
      claimed = ForkListener::find(&on_fork, [](void* each) {
        return static_cast<BackgroundThread*>(each)->claim(State::to_resume);
      });
      some_to_resume.store(claimed != nullptr);
    }
    if (claimed == nullptr) return;
    static_cast<BackgroundThread*>(claimed)->spawn();
  }
}

std::chrono::nanoseconds BackgroundThread::cpu_time_of_all() noexcept {
  return std::chrono::nanoseconds(background_nanoseconds.load());
}

}  // namespace platform
RECFN_NAMESPACE_END
