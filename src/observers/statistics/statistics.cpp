#include <recfn/statistics.hpp>

#include <new>
#include <utility>

#include "observers/statistics/aggregator.hpp"
#include "platform/attempt.hpp"

RECFN_NAMESPACE_BEGIN

Statistics::Statistics(const StatisticsOptions& options) try
    : aggregator_(std::make_shared<detail::Aggregator>(options)) {
} catch (const std::bad_alloc&) {
  throw std::system_error(std::make_error_code(std::errc::not_enough_memory),
                          "recfn: cannot start gathering statistics");
}

Statistics::Statistics(const StatisticsOptions& options, std::error_code& error) noexcept {
  error = platform::attempt([&] { *this = Statistics(options); });
}

Statistics::Statistics(Statistics&& other) noexcept = default;

Statistics& Statistics::operator=(Statistics&& other) noexcept {
  Statistics previous(std::move(other));
  std::swap(aggregator_, previous.aggregator_);
  return *this;
}

// A MetricsWriter may keep the figures for longer, but must not keep the observer.
Statistics::~Statistics() {
  if (aggregator_ != nullptr) aggregator_->stop();
}

Statistics::operator bool() const noexcept {
  return aggregator_ != nullptr && aggregator_->is_running();
}

Summary Statistics::snapshot() const {
  return aggregator_ != nullptr ? aggregator_->snapshot() : Summary{};
}

Summary Statistics::reset() { return aggregator_ != nullptr ? aggregator_->reset() : Summary{}; }

Summary Statistics::stop() {
  if (aggregator_ != nullptr) aggregator_->stop();
  return snapshot();
}

RECFN_NAMESPACE_END
