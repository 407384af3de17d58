#include "runtime/environment.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>

#include "platform/call_stack.hpp"
#include "platform/debuggers.hpp"
#include "platform/fork.hpp"
#include "platform/job.hpp"
#include "platform/output.hpp"
#include "platform/system_file.hpp"
#include "runtime/endings.hpp"
#include "runtime/report_exceptions.hpp"

// Exists only if the host wrote RECFN_IGNORE_ENVIRONMENT().
extern "C" __attribute__((weak, visibility("default"))) const bool recfn_ignores_environment;

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

// The first process leaves its id in the environment, for the programs that it starts. RECFN goes
// with it, since one that is given other options is a job of its own.
Job join_job(std::string_view options) {
  constexpr const char* variable = "RECFN_FIRST_PROCESS";
  const std::string tail = "-" + std::string(options);
  const std::string own_mark = std::to_string(platform::process_id()) + tail;
  const std::string_view mark = platform::trusted_variable(variable);
  const bool has_starter =
      mark != own_mark && mark.substr(std::min(mark.find('-'), mark.size())) == tail;
  // Later, other threads may be reading the environment, and Perl takes it for its own.
  if (!has_starter && platform::was_loaded_before_main()) ::setenv(variable, own_mark.c_str(), 1);
  return {platform::job_id("RECFN", options), has_starter};
}

}  // namespace

bool host_ignores_environment() noexcept { return &recfn_ignores_environment != nullptr; }

void start_from_environment() noexcept {
  if (host_ignores_environment()) return;
  const std::string_view text = platform::trusted_variable("RECFN");
  if (text.empty()) return;

  const EnabledGuard unobserved(false);
  run_and_report([text] {
    Settings settings = parse_settings(text);
    for (const std::string& mistake : settings.mistakes) report_error(mistake);
    if (settings.help) platform::write_to_stderr(help_text());
    if (settings.allows_attach) platform::allow_debuggers_of_same_user();
    if (!settings.observes()) return;
    platform::follow_daemons();
    finish_at_ending(*std::make_unique<Session>(std::move(settings), join_job(text)).release());
  });
}

}  // namespace runtime
RECFN_NAMESPACE_END
