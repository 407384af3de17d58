#include "observers/timeline/timeline_registration.hpp"

#include <utility>

RECFN_NAMESPACE_BEGIN
namespace detail {

TimelineRegistration::TimelineRegistration(std::shared_ptr<timeline::TimelineObserver> recording,
                                           Observer observer, Reach reach, double share,
                                           std::vector<std::string> exempt)
    : recording_(std::move(recording)) {
  handle_ = reach == Reach::this_context ? add_thread_observer(std::move(observer))
                                         : add_global_observer(std::move(observer));
  if (const budget::BudgetLink* link = recording_->budget()) {
    membership_ = std::make_unique<budget::Membership>(*link, handle_, share, std::move(exempt));
    recording_->forget_throttling();
  }
}

TimelineRegistration::~TimelineRegistration() { stop(); }

std::shared_ptr<const timeline::TimelineObserver> TimelineRegistration::recording() const noexcept {
  const platform::ForkLock lock;
  return recording_;
}

bool TimelineRegistration::stop() noexcept {
  handle_.remove();
  std::shared_ptr<timeline::TimelineObserver> freed_after_the_lock;
  std::unique_ptr<budget::Membership> left_after_the_lock;
  const platform::ForkLock lock;
  freed_after_the_lock.swap(recording_);
  left_after_the_lock.swap(membership_);
  return freed_after_the_lock != nullptr;
}

void TimelineRegistration::restart_in_child(void* context) noexcept {
  const auto& self = *static_cast<TimelineRegistration*>(context);
  if (self.recording_ != nullptr) {
    platform::fork_continues_run() ? self.recording_->continue_in_child()
                                   : self.recording_->restart();
  }
  // Pages shared with the parent are slower to write than fresh ones.
  timeline::free_spare_chunks();
}

}  // namespace detail
RECFN_NAMESPACE_END
