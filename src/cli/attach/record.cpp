// `recfn record`: observes a running process for a while, and writes what it has sent.
#include "cli/attach/attachment.hpp"
#include "cli/attach/flags.hpp"
#include "cli/results.hpp"
#include "cli/terminal.hpp"
#include "formats/table/grid.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

using namespace std::chrono_literals;

struct Recording {
  std::string process;
  std::optional<Received> summary{};
  std::optional<Received> trace{};
  std::chrono::nanoseconds length{};
};

Recording fetch_recording(Attachment& host, const runtime::Settings& settings,
                          std::chrono::nanoseconds length) {
  Recording recording{host.label()};
  if (settings.needs_statistics()) recording.summary = host.order(runtime::Order::send_summary);
  if (settings.needs_profiler()) recording.trace = host.order(runtime::Order::send_trace);
  recording.length = length;
  return recording;
}

// Copies are taken on the way, for a host that is killed. Those of a trace come at doubling times,
// so that together they cost no more than the last one.
Recording record_process(const AttachPlan& plan) {
  Attachment host(plan);
  const auto elapsed = [began = std::chrono::steady_clock::now()] {
    return std::chrono::steady_clock::now() - began;
  };
  std::optional<Recording> copy;
  try {
    const Progress progress("Recording " + host.label() + "; Ctrl-C stops");
    for (std::chrono::nanoseconds next_copy = 1s;
         elapsed() < plan.duration && !was_asked_to_stop() && !host.host_is_exiting();) {
      if (elapsed() >= next_copy) {
        copy = fetch_recording(host, plan.settings, elapsed());
        next_copy = plan.settings.needs_profiler() ? 2 * copy->length : elapsed() + 1s;
      }
      std::this_thread::sleep_for(
          std::min<std::chrono::nanoseconds>(plan.duration - elapsed(), 5ms));
    }
    host.order(runtime::Order::stop);
    return fetch_recording(host, plan.settings, elapsed());
  } catch (const Detached& detached) {
    const std::string cause = detached.what();
    if (!copy) throw std::runtime_error(cause + ", and had sent no results yet");
    tell(cause + "; the results cover the first " + formats::readable_time(copy->length) + " of " +
         formats::readable_time(elapsed()));
    return std::move(*copy);
  }
}

}  // namespace

int record_verb(const AttachRequest& request) {
  AttachPlan plan = plan_of(request);
  prepare_outputs(plan.settings);
  catch_requests_to_stop();
  const Recording recording = record_process(plan);

  std::vector<Trace> traces;
  std::vector<Summary> summaries;
  if (recording.trace) traces.push_back(std::get<Trace>(recording.trace->load()));
  if (recording.summary) {
    summaries.push_back(std::get<Summary>(recording.summary->load()));
  } else if (plan.settings.wants_summary()) {
    summaries.push_back(summarize(traces[0], plan.settings.grouping));
  }
  if (!summaries.empty()) summaries[0].process = recording.process;
  const bool is_empty = summaries.empty() ? traces[0].size() == 0 : summaries[0].rows.empty();
  write_summaries(std::move(summaries), plan.settings, plan.process, stdout);
  write_traces(std::move(traces), plan.settings, plan.process);
  if (is_empty)
    tell(recording.process +
         " began no scope in that time, or filters and sampling left them all out");
  return 0;
}

}  // namespace cli
RECFN_NAMESPACE_END
