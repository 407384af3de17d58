#include <recfn/profiler.hpp>

#include "observers/recorder.hpp"
#include "observers/trace_builder.hpp"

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

Profiler::Profiler(const ProfilerOptions& options, std::error_code& error) noexcept
    : recorder_(detail::start_or_report([&] { return start_profiler(options); }, error)) {}

Profiler::Profiler(Profiler&& other) noexcept = default;
Profiler& Profiler::operator=(Profiler&& other) noexcept = default;
Profiler::~Profiler() = default;

Profiler::operator bool() const noexcept { return recorder_ && recorder_->recording(); }

Trace Profiler::snapshot() const {
  const auto recording = recorder_ ? recorder_->recording() : nullptr;
  return recording ? build_trace(*recording) : Trace();
}

Trace Profiler::stop() {
  const auto recording = recorder_ ? recorder_->stop() : nullptr;
  return recording ? build_trace(*recording) : Trace();
}

RECFN_NAMESPACE_END
