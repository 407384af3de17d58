// The public face of the registry.
#include <recfn/observer.hpp>

#include <stdexcept>
#include <system_error>

#include "base/share.hpp"
#include "core/quiescence.hpp"
#include "core/registry.hpp"
#include "core/site_rates.hpp"

RECFN_NAMESPACE_BEGIN

using detail::Registry;

namespace {

ObserverHandle add_or_throw(Observer& observer, Registry::Reach reach) {
  std::error_code error;
  ObserverHandle handle = Registry::add(observer, reach, error);
  if (error == std::errc::invalid_argument) {
    throw std::invalid_argument("recfn: cannot add an observer that was moved from");
  }
  if (error) throw std::system_error(error, "recfn: cannot add an observer");
  return handle;
}

}  // namespace

Observer& Observer::sampling(double rate) {
  base::check_share("a sampling rate", rate);
  spec_.call_rate = rate;
  return *this;
}

Observer& Observer::sampling_roots(double rate) {
  base::check_share("a sampling rate for roots", rate);
  spec_.root_rate = rate;
  return *this;
}

Observer& Observer::sampling_sites(double initial_rate) {
  base::check_share("a sampling rate for sites", initial_rate);
  spec_.site_rate = initial_rate;
  return want(detail::wants_site_rates, true);
}

ObserverHandle& ObserverHandle::operator=(ObserverHandle&& other) noexcept {
  ObserverHandle previous(std::move(other));
  std::swap(slot_, previous.slot_);
  std::swap(registered_epoch_, previous.registered_epoch_);
  return *this;
}

ObserverHandle::operator bool() const noexcept {
  return slot_ != nullptr && detail::ObserverRef{slot_, registered_epoch_}.alive();
}

void ObserverHandle::disable() noexcept {
  if (slot_ != nullptr) Registry::set_observer_enabled({slot_, registered_epoch_}, false);
}

void ObserverHandle::enable() noexcept {
  if (slot_ != nullptr) Registry::set_observer_enabled({slot_, registered_epoch_}, true);
}

bool ObserverHandle::drain_for(double seconds) noexcept {
  return slot_ == nullptr || Registry::drain({slot_, registered_epoch_}, seconds);
}

bool ObserverHandle::remove() noexcept {
  return slot_ == nullptr || Registry::remove({slot_, registered_epoch_});
}

void ObserverHandle::set_site_rate(std::uint32_t site_id, double rate) {
  if (slot_ != nullptr) Registry::set_site_rate({slot_, registered_epoch_}, site_id, rate);
}

void Call::set_site_rate(std::uint32_t site_id, double rate) const {
  detail::ObserverSlot* running = nullptr;
  if (detail::ThreadState* thread = detail::thread_words().state) {
    for (const detail::Hazard& hazard : thread->hazards) {
      if (detail::ObserverSlot* slot = hazard.load(std::memory_order_relaxed)) running = slot;
    }
  }
  if (running == nullptr || running == detail::busy_mark()) {
    throw std::invalid_argument("recfn: Call::set_site_rate works only inside the callback");
  }
  detail::set_site_rate(*running, site_id, rate);
}

ObserverHandle add_global_observer(Observer observer) {
  return add_or_throw(observer, Registry::Reach::global);
}

ObserverHandle add_global_observer(Observer observer, std::error_code& error) noexcept {
  return Registry::add(observer, Registry::Reach::global, error);
}

ObserverHandle add_thread_observer(Observer observer) {
  return add_or_throw(observer, Registry::Reach::thread);
}

ObserverHandle add_thread_observer(Observer observer, std::error_code& error) noexcept {
  return Registry::add(observer, Registry::Reach::thread, error);
}

void set_enabled(bool enabled) noexcept { Registry::set_enabled(enabled); }

bool is_active() noexcept { return detail::published_epoch() != 0; }

void seed_sampling(std::uint64_t seed) noexcept {
  const std::uint64_t state = detail::draw(seed);
  detail::thread_words().random = state != 0 ? state : 1;
  detail::void_ticket(detail::thread_words());
}

RECFN_NAMESPACE_END
