#include "runtime/environment.hpp"

#include <algorithm>
#include <memory>
#include <string>

#include "base/system.hpp"
#include "platform/fork.hpp"
#include "platform/job.hpp"
#include "platform/output.hpp"
#include "platform/process.hpp"
#include "runtime/attach/requests.hpp"
#include "runtime/endings/endings.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

// The first process leaves its id in the environment, for the programs that it starts. RECFN goes
// with it, since one that is given other options is a job of its own.
Job join_job(std::string_view options) {
  constexpr const char* variable = "RECFN_FIRST_PROCESS";
  const std::string tail = "-" + std::string(options);
  const std::string own_mark = std::to_string(platform::process_id()) + tail;
  const std::string mark = platform::trusted_variable(variable);
  const bool has_starter =
      mark != own_mark && mark.substr(std::min(mark.find('-'), mark.size())) == tail;
  if (!has_starter) platform::leave_variable_for_children(variable, own_mark);
  return {platform::job_id("RECFN", options), has_starter};
}

}  // namespace

void start_from_environment() noexcept {
  run_and_report([] {
    const std::string text = platform::trusted_variable("RECFN");
    if (text.empty() || platform::host_ignores_environment()) return;
    const EnabledGuard unobserved(false);
    Settings settings = parse_settings(text);
    for (const std::string& mistake : settings.mistakes) report_error(mistake);
    if (settings.help) platform::write_to_stderr(help_text());
    if (settings.allows_attach) allow_attaching();
    if (!settings.observes()) return;
    platform::follow_daemons();
    finish_at_ending(*std::make_unique<Session>(std::move(settings), join_job(text)).release());
  });
}

}  // namespace runtime
RECFN_NAMESPACE_END
