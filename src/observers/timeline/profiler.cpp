#include <recfn/profiler.hpp>

#include "base/attempt.hpp"
#include "observers/common_options.hpp"
#include "observers/timeline/timeline_registration.hpp"
#include "observers/timeline/trace_builder.hpp"

RECFN_NAMESPACE_BEGIN
namespace {

std::unique_ptr<detail::TimelineRegistration> start_profiler(const ProfilerOptions& options) {
  using Reach = detail::TimelineRegistration::Reach;
  timeline::TimelineObserver::Settings settings = detail::settings_from(options);
  settings.under_budget = budget::checked_share(options.overhead_budget) > 0;
  const auto recording = std::make_shared<timeline::TimelineObserver>(std::move(settings));
  if (options.overhead_budget > 0) budget::costs_with(options.clock);  // While nothing observes.
  return std::make_unique<detail::TimelineRegistration>(
      recording,
      detail::with_common_options(timeline::TimelineObserver::observer(recording), options),
      options.this_context_only ? Reach::this_context : Reach::all_threads,
      options.overhead_budget);
}

}  // namespace

Profiler::Profiler(const ProfilerOptions& options)
    : recorder_(detail::start_or_throw([&] { return start_profiler(options); })) {}

Profiler::Profiler(const ProfilerOptions& options, std::error_code& error) noexcept {
  error = base::attempt([&] { recorder_ = start_profiler(options); });
}

Profiler::Profiler(Profiler&& other) noexcept = default;
Profiler& Profiler::operator=(Profiler&& other) noexcept = default;
Profiler::~Profiler() = default;

Profiler::operator bool() const noexcept { return recorder_ && recorder_->recording(); }

Trace Profiler::snapshot() const {
  const auto source = recorder_ ? recorder_->recording() : nullptr;
  return source ? timeline::TimelineSnapshot(*source).to_trace() : Trace();
}

Trace Profiler::stop() {
  const auto source = recorder_ ? recorder_->recording() : nullptr;
  if (!source) return {};
  // Read first: while an observer is being removed it may miss a scope, yet see that one's
  // children.
  timeline::TimelineSnapshot reading(*source);
  return recorder_->stop() ? reading.to_trace() : Trace();
}

RECFN_NAMESPACE_END
