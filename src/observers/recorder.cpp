#include "observers/recorder.hpp"

#include <mutex>
#include <utility>

#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// Held across a fork. Nothing is allocated or freed under it, and no other lock is taken.
std::mutex recorders_lock;
Recorder* first_recorder = nullptr;
std::uint32_t forking_thread_id = 0;
// Unlike a guarded static, this is not left locked by a fork.
std::once_flag recorder_hooks_once;

}  // namespace

Recorder::Recorder(std::shared_ptr<recording::Recording> recording,
                   std::vector<std::string> categories, std::vector<std::string> names, Reach reach)
    : recording_(std::move(recording)) {
  Observer observer = recording::Recording::observer(recording_);
  observer.categories(std::move(categories)).names(std::move(names));
  handle_ = reach == Reach::this_context ? add_thread_observer(std::move(observer))
                                         : add_global_observer(std::move(observer));
  std::call_once(recorder_hooks_once, [] {
    platform::add_fork_hooks(&before_fork, &after_fork_in_parent, &after_fork_in_child);
  });
  const std::lock_guard<std::mutex> lock(recorders_lock);
  next_ = std::exchange(first_recorder, this);
}

Recorder::~Recorder() {
  handle_.remove();
  const std::lock_guard<std::mutex> lock(recorders_lock);
  Recorder** link = &first_recorder;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

std::shared_ptr<const recording::Recording> Recorder::recording() const noexcept {
  const std::lock_guard<std::mutex> lock(recorders_lock);
  return recording_;
}

bool Recorder::stop() noexcept {
  handle_.remove();
  std::shared_ptr<recording::Recording> freed_after_the_lock;
  const std::lock_guard<std::mutex> lock(recorders_lock);
  freed_after_the_lock.swap(recording_);
  return freed_after_the_lock != nullptr;
}

void Recorder::before_fork() noexcept {
  recorders_lock.lock();
  forking_thread_id = platform::thread_id();
}

void Recorder::after_fork_in_parent() noexcept { recorders_lock.unlock(); }

void Recorder::after_fork_in_child() noexcept {
  for (Recorder* recorder = first_recorder; recorder != nullptr; recorder = recorder->next_) {
    if (recorder->recording_ != nullptr) recorder->recording_->restart(forking_thread_id);
  }
  // Pages shared with the parent are slower to write than fresh ones.
  recording::free_spare_chunks();
  recorders_lock.unlock();
}

}  // namespace detail
RECFN_NAMESPACE_END
