// pthread_cancel unwinds a thread with a special exception. Swallowing it, or meeting a noexcept
// frame on the way, aborts the process.
#include <recfn/observer.hpp>

#include <pthread.h>

#include <chrono>

#include "support/tally.hpp"

extern "C" __attribute__((weak)) void __asan_handle_no_return();

namespace {

using process::Tally;

// AddressSanitizer hears of a throw, but not of a cancellation, and would go on guarding the
// variables of the frames that are unwound.
void meet_cancellation_point() {
  if (&__asan_handle_no_return != nullptr) __asan_handle_no_return();
  ::pthread_testcancel();
}

void cancel_if_asked(const recfn::Call& call) {
  if (call.name() != "cancel") return;
  ::pthread_cancel(::pthread_self());
  meet_cancellation_point();
}

recfn::Observer cancelling_in_start(Tally& tally) {
  return recfn::Observer([&tally](const recfn::Call& call) {
    cancel_if_asked(call);
    return Tally::State(tally, call);
  });
}

recfn::Observer cancelling_in_end(Tally& tally) {
  return recfn::Observer([&tally](const recfn::Call& call) { return Tally::State(tally, call); },
                         [](const recfn::Call& call) { cancel_if_asked(call); });
}

void* two_scopes(void*) {
  RECFN_SCOPE("outer");
  RECFN_SCOPE("cancel");
  return nullptr;
}

void run_until_cancelled(void* (*function)(void*)) {
  pthread_t thread;
  void* result = nullptr;
  CHECK(::pthread_create(&thread, nullptr, function, nullptr) == 0);
  CHECK(::pthread_join(thread, &result) == 0);
  CHECK(result == PTHREAD_CANCELED);
}

void check_that_nothing_is_left(recfn::ObserverHandle& handle, const Tally& tally) {
  CHECK_THAT(tally.live_states.load(), ==, 0);
  CHECK_THAT(recfn::diagnostics().callback_exceptions, ==, 0);
  CHECK(handle.drain(std::chrono::seconds(0)));
  CHECK(handle.remove());
}

void cancellation_passes_through_a_sole_observer() {
  for (const auto cancelling : {cancelling_in_start, cancelling_in_end}) {
    Tally tally;
    recfn::ObserverHandle handle = recfn::add_global_observer(cancelling(tally));
    // The second thread knows the site already, and so takes another path.
    run_until_cancelled(two_scopes);
    run_until_cancelled(two_scopes);
    check_that_nothing_is_left(handle, tally);
  }
}

void cancel_between_two_others(recfn::Observer (*cancelling)(Tally&), long seen_by_the_later) {
  Tally earlier;
  Tally tally;
  Tally later;
  const auto earlier_handle = recfn::add_global_observer(earlier.observer());
  recfn::ObserverHandle handle = recfn::add_global_observer(cancelling(tally));
  const auto later_handle = recfn::add_global_observer(later.observer());
  run_until_cancelled(two_scopes);
  CHECK_SAW(earlier, 2);
  CHECK_SAW(later, seen_by_the_later);
  check_that_nothing_is_left(handle, tally);
}

void cancellation_in_a_start_ends_what_was_started() {
  cancel_between_two_others(cancelling_in_start, 1);
}

void cancellation_in_an_end_still_runs_the_other_ends() {
  cancel_between_two_others(cancelling_in_end, 2);
}

void cancellation_waits_for_the_end_of_an_async_scope() {
  static bool got_past_the_end = false;
  Tally tally;
  recfn::ObserverHandle handle = recfn::add_global_observer(cancelling_in_end(tally));
  run_until_cancelled([](void*) -> void* {
    RECFN_BEGIN_ASYNC("cancel").end();
    got_past_the_end = true;
    meet_cancellation_point();
    return nullptr;
  });
  CHECK(got_past_the_end);
  check_that_nothing_is_left(handle, tally);
}

void recfn_itself_is_no_cancellation_point() {
  static bool got_through = false;
  run_until_cancelled([](void*) -> void* {
    ::pthread_cancel(::pthread_self());
    {
      recfn::ObserverHandle handle =
          recfn::add_global_observer(recfn::Observer(nullptr, [](const recfn::Call&) { throw 1; }));
      { RECFN_SCOPE("is reported on stderr"); }
      RECFN_SCOPE("makes the drain sleep");
      CHECK(!handle.drain(std::chrono::milliseconds(20)));
      handle.remove();
    }
    got_through = true;
    meet_cancellation_point();
    return nullptr;
  });
  CHECK(got_through);
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(argc, argv,
                            {CASE(cancellation_passes_through_a_sole_observer),
                             CASE(cancellation_in_a_start_ends_what_was_started),
                             CASE(cancellation_in_an_end_still_runs_the_other_ends),
                             CASE(cancellation_waits_for_the_end_of_an_async_scope),
                             CASE(recfn_itself_is_no_cancellation_point)});
}
