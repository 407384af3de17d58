#include "runtime/environment.hpp"

#include <cstdlib>
#include <memory>

#include "platform/output.hpp"
#include "platform/system_file.hpp"
#include "runtime/report_exceptions.hpp"
#include "runtime/session.hpp"

// Exists only if the host wrote RECFN_IGNORE_ENVIRONMENT().
extern "C" __attribute__((weak, visibility("default"))) const bool recfn_ignores_environment;

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

// Never destroyed: other threads may go on, and crash, until the process is gone.
Session* the_session = nullptr;

void finish_the_session() {
  const EnabledGuard unobserved(false);
  run_and_report([] { the_session->finish(); });
}

}  // namespace

void start_from_environment() noexcept {
  if (&recfn_ignores_environment != nullptr) return;
  const std::string_view text = platform::trusted_variable("RECFN");
  if (text.empty()) return;

  const EnabledGuard unobserved(false);
  run_and_report([text] {
    Settings settings = parse_settings(text);
    for (const std::string& mistake : settings.mistakes) report_error(mistake);
    if (settings.help) platform::write_to_stderr(help_text());
    the_session = std::make_unique<Session>(std::move(settings)).release();
    // Registered before the host's static objects are made, so it runs after they are destroyed.
    if (std::atexit(&finish_the_session) != 0)
      report_error("cannot arrange to write results at exit");
  });
}

}  // namespace runtime
RECFN_NAMESPACE_END
