// `recfn run`: each process of the job saves its results in a private folder, and they are merged
// once the job has ended.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "base/path_pattern.hpp"
#include "base/private_folder.hpp"
#include "cli/allocation_hook.hpp"
#include "cli/job.hpp"
#include "cli/results.hpp"
#include "cli/terminal.hpp"
#include "cli/verbs.hpp"
#include "runtime/quantities.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

Flags flags_for_processes(const Flags& given, const runtime::Settings& settings,
                          const std::string& folder) {
  Flags flags;
  for (const Flag& flag : given) {
    const bool shapes_metrics =
        !settings.metrics_file.empty() && (flag.name == "label" || flag.name == "prefix");
    if (shapes_metrics || !shapes_output(flag.name)) flags.push_back(flag);
  }
  const std::string start = base::as_pattern(folder);
  if (settings.wants_summary()) flags.push_back({"summary", start + "/%p.json"});
  if (!settings.trace_files.empty()) flags.push_back({"out", start + "/%p.pftrace"});
  return flags;
}

std::string why_no_results(const std::string& program, const JobEnding& ending) {
  if (ending.signal != 0) {
    return "no results: '" + program + "' ended on a signal (" + ::strsignal(ending.signal) +
           ") before it could write them. Try --every=1s or --crash";
  }
  return "no results: '" + program +
         "' has no guards, was built with RECFN_DISABLE, ignores RECFN, or ended in _exit or exec";
}

// False if no process wrote any.
bool gather_results(const std::string& folder, const runtime::Settings& settings,
                    const std::string& program, std::uint32_t process) {
  const std::vector<std::string> files = files_in(folder);
  std::vector<Summary> summaries;
  std::vector<Trace> traces;
  bool any_guard_ran = false;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::variant<Trace, Summary> result = load_one_of(files, i);
    if (Summary* summary = std::get_if<Summary>(&result)) {
      any_guard_ran |= !summary->rows.empty() || summary->dropped != 0;
      summaries.push_back(std::move(*summary));
    } else {
      const Trace& trace = traces.emplace_back(std::get<Trace>(std::move(result)));
      any_guard_ran |=
          trace.size() + trace.dropped() + trace.instants.size() + trace.counters.size() != 0;
    }
  }
  if (!summaries.empty()) write_summaries(std::move(summaries), settings, process, stderr);
  if (!traces.empty()) write_traces(std::move(traces), settings, process);
  if (!files.empty() && !any_guard_ran)
    tell("'" + program + "' has no guards that ran, or filters and sampling left them all out");
  return !files.empty();
}

JobEnding run_and_gather(const RunRequest& request) {
  const Flags flags = with_defaults(request.flags);
  const runtime::Settings asked = settings_of(flags);
  const std::optional<std::chrono::nanoseconds> wait = runtime::parse_time(request.wait);
  if (!wait) throw std::invalid_argument("--wait takes a time such as 30s");
  runtime::Settings settings = asked;
  prepare_outputs(settings);

  base::PrivateFolder folder;
  if (asked.allocations) preload_allocation_hook(folder.path());
  const std::string& program = request.command.front();
  JobEnding ending = run_job(request.command,
                             as_variable(flags_for_processes(flags, asked, folder.path())), *wait);
  if (!settings.wants_summary() && settings.trace_files.empty()) return ending;
  if (ending.left_running)
    tell("processes of the job are still running, and are left out; --wait gives them longer");
  try {
    if (!gather_results(folder.path(), settings, program, ending.process))
      tell(why_no_results(program, ending) +
           (settings.torch_ops ? ". For --torch-ops, a Python program must import recfn" : ""));
  } catch (const std::exception& error) {
    folder.keep();
    tell_error(error.what());
    tell("the results of each process are kept in " + folder.path());
    if (ending.exit_code == 0) ending.exit_code = exit_error;
  }
  return ending;
}

}  // namespace

int run_verb(const RunRequest& request) { return end_like(run_and_gather(request)); }

}  // namespace cli
RECFN_NAMESPACE_END
