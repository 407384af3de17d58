#include "platform/background_thread.hpp"

#include <string>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"
#include "platform/clock.hpp"
#include "platform/host_allocator.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::atomic<bool> some_to_resume{false};
std::atomic<std::int64_t> background_nanoseconds{0};

BackgroundThread* find_thread(ForkListener::Function on_fork, bool (*accepts)(void*)) noexcept {
  const ForkLock lock;
  return static_cast<BackgroundThread*>(ForkListener::find(on_fork, accepts));
}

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
  schedule(first_delay_);
  return create_thread();
}

void BackgroundThread::schedule(std::chrono::nanoseconds delay) noexcept {
  const std::chrono::nanoseconds now = monotonic_time();
  due_ = delay < until_woken - now ? now + delay : until_woken;
}

std::error_code BackgroundThread::create_thread() noexcept {
  const base::ErrnoKeeper keeper;
  const auto enter = [](void* self) -> void* {
    static_cast<BackgroundThread*>(self)->run();
    return nullptr;
  };
  const int code = thread_.start(enter, this);
  state_.store(code == 0 ? State::started : State::idle);
  return {code, std::generic_category()};
}

void BackgroundThread::run() noexcept {
  thread_id_.store(thread_id());
  set_own_thread_name(name_);
  std::chrono::nanoseconds counted{};
  for (;;) {
    if (!watch_for_end_of_hosts_threads()) due_ = {};
    while (woken_.count() == wakes_served_) {
      const auto left = due_ == until_woken ? until_woken : due_ - monotonic_time();
      if (left.count() <= 0) break;
      woken_.wait(wakes_served_, left);
    }
    const std::uint32_t wakes = woken_.count();
    if (claim(State::pausing)) return;
    wakes_served_ = wakes;
    if (state_.load() == State::stopped) return;
    const std::chrono::nanoseconds delay = task_();
    schedule(delay);
    const std::chrono::nanoseconds used = thread_cpu_time();
    background_nanoseconds.fetch_add((used - std::exchange(counted, used)).count());
    if ((delay == finished || !watch_for_end_of_hosts_threads()) && let_go_of_thread()) return;
  }
}

// False if another thread is changing the state.
bool BackgroundThread::let_go_of_thread() noexcept {
  if (!claim(State::started)) return sleep_for(std::chrono::microseconds(50)), false;
  thread_.detach();
  thread_id_.store(0);
  state_.store(State::idle);
  return true;
}

void BackgroundThread::wake_all() noexcept {
  find_thread(&on_fork,
              [](void* each) { return static_cast<BackgroundThread*>(each)->wake(), false; });
}

void BackgroundThread::stop() noexcept {
  State state = state_.load();
  for (Backoff backoff; state == State::starting || state == State::pausing ||
                        !state_.compare_exchange_strong(state, State::stopped);
       state = state_.load()) {
    backoff.wait();
  }
  if (state != State::started) return;
  wake();
  const base::CancellationShield shield;
  if (is_calling_thread()) {
    thread_.detach();
  } else {
    thread_.join();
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
  if (self.in_child_ == InChild::resumes) some_to_resume.store(true);
}

// Guards call this, so it does not wait for the lock. Starting a thread allocates, and so comes
// after it; stop() waits for a thread that was claimed.
void BackgroundThread::resume_all() noexcept {
  while (some_to_resume.load(std::memory_order_relaxed) && !caller_may_hold_heap()) {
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

void BackgroundThread::pause_all(std::chrono::nanoseconds patience) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  const std::chrono::nanoseconds deadline = monotonic_time() + patience;
  while (BackgroundThread* thread = find_thread(&on_fork, [](void* each) {
           auto& self = *static_cast<BackgroundThread*>(each);
           State from = State::started;
           return !self.is_calling_thread() &&
                  self.state_.compare_exchange_strong(from, State::pausing);
         })) {
    if (!thread->finish_pausing(deadline)) return;
  }
}

bool BackgroundThread::finish_pausing(std::chrono::nanoseconds deadline) noexcept {
  wake();
  Backoff backoff;
  while (state_.load() == State::pausing && monotonic_time() < deadline) backoff.wait();
  if (State from = State::pausing; state_.compare_exchange_strong(from, State::started)) {
    return false;
  }
  thread_.join();
  ++wakes_served_;  // The wake above was not for the task.
  const std::uint32_t id = thread_id_.exchange(0);
  while (is_counted_by_system(id) && monotonic_time() < deadline) backoff.wait();
  state_.store(State::paused);
  return true;
}

std::error_code BackgroundThread::unpause_all() noexcept {
  std::error_code failure;
  while (BackgroundThread* thread = find_thread(&on_fork, [](void* each) {
           return static_cast<BackgroundThread*>(each)->claim(State::paused);
         })) {
    if (const std::error_code error = thread->create_thread()) failure = error;
  }
  return failure;
}

std::chrono::nanoseconds BackgroundThread::cpu_time_of_all() noexcept {
  return std::chrono::nanoseconds(background_nanoseconds.load());
}

}  // namespace platform
RECFN_NAMESPACE_END
