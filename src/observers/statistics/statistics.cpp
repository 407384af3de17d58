#include <recfn/statistics.hpp>

#include <new>
#include <utility>

#include "base/attempt.hpp"
#include "observers/statistics/statistics_registration.hpp"

RECFN_NAMESPACE_BEGIN

Statistics::Statistics(const StatisticsOptions& options) try
    : registration_(std::make_shared<detail::StatisticsRegistration>(options)) {
} catch (const std::bad_alloc&) {
  throw std::system_error(std::make_error_code(std::errc::not_enough_memory),
                          "recfn: cannot start gathering statistics");
}

Statistics::Statistics(const StatisticsOptions& options, std::error_code& error) noexcept {
  error = base::attempt([&] { *this = Statistics(options); });
}

Statistics::Statistics(Statistics&& other) noexcept = default;

Statistics& Statistics::operator=(Statistics&& other) noexcept {
  Statistics previous(std::move(other));
  std::swap(registration_, previous.registration_);
  return *this;
}

// A MetricsWriter may keep the figures for longer, but must not keep the observer.
Statistics::~Statistics() {
  if (registration_ != nullptr) registration_->stop();
}

Statistics::operator bool() const noexcept {
  return registration_ != nullptr && registration_->is_running();
}

Summary Statistics::snapshot() const {
  return registration_ != nullptr ? registration_->snapshot() : Summary{};
}

Summary Statistics::reset() {
  return registration_ != nullptr ? registration_->reset() : Summary{};
}

Summary Statistics::stop() {
  if (registration_ != nullptr) registration_->stop();
  return snapshot();
}

RECFN_NAMESPACE_END
