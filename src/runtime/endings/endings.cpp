#include "runtime/endings/endings.hpp"

#include <recfn/environment.hpp>

#include "platform/fork.hpp"
#include "platform/process.hpp"
#include "runtime/endings/end_requests.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

void finish() noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  const EnabledGuard unobserved(false);
  for (platform::Backoff backoff; !become_writer(); backoff.wait()) {
    const std::uint32_t writer = results_writer.load();
    if (writer == all_written) return die_if_asked_to_end();
    if (writer == platform::thread_id()) return;
  }
  if (!exits_in_signal_handler()) {
    run_and_report([] { the_session->finish(); });
  } else if (the_session->has_results()) {
    finish_in_handler();
  }
  results_writer.store(all_written);
  die_if_asked_to_end();
}

void forget_writer_in_child() {
  if (results_writer.load() != no_writer) results_writer.store(all_written);
}

}  // namespace

void finish_at_ending(Session& session) noexcept {
  the_session = &session;
  platform::listen_to_forks_for_good<forget_writer_in_child>();
  // Registered before the host's static objects are made, so it runs after they are destroyed.
  if (!platform::call_at_exit(&finish)) report_error("cannot arrange to write results at exit");
  if (session.has_results()) listen_for_end_requests();
}

}  // namespace runtime

bool has_results_to_write() noexcept {
  return runtime::the_session != nullptr && runtime::the_session->has_results();
}

void write_results() noexcept {
  if (runtime::the_session != nullptr) runtime::finish();
}

RECFN_NAMESPACE_END
