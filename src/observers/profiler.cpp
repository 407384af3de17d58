#include <recfn/profiler.hpp>

#include "observers/recorder.hpp"
#include "observers/trace_builder.hpp"
#include "platform/attempt.hpp"

RECFN_NAMESPACE_BEGIN
namespace {

std::unique_ptr<detail::Recorder> start_profiler(const ProfilerOptions& options) {
  using Reach = detail::Recorder::Reach;
  return std::make_unique<detail::Recorder>(
      std::make_shared<recording::Recording>(detail::settings_from(options)), options.categories,
      options.names, options.this_context_only ? Reach::this_context : Reach::all_threads);
}

}  // namespace

Profiler::Profiler(const ProfilerOptions& options)
    : recorder_(detail::start_or_throw([&] { return start_profiler(options); })) {}

Profiler::Profiler(const ProfilerOptions& options, std::error_code& error) noexcept {
  error = platform::attempt([&] { recorder_ = start_profiler(options); });
}

Profiler::Profiler(Profiler&& other) noexcept = default;
Profiler& Profiler::operator=(Profiler&& other) noexcept = default;
Profiler::~Profiler() = default;

Profiler::operator bool() const noexcept { return recorder_ && recorder_->recording(); }

Trace Profiler::snapshot() const {
  const auto source = recorder_ ? recorder_->recording() : nullptr;
  return source ? recording::Reading(*source).to_trace() : Trace();
}

Trace Profiler::stop() {
  const auto source = recorder_ ? recorder_->recording() : nullptr;
  if (!source) return {};
  // Read first: while an observer is being removed it may miss a scope, yet see that one's
  // children.
  recording::Reading reading(*source);
  return recorder_->stop() ? reading.to_trace() : Trace();
}

RECFN_NAMESPACE_END
