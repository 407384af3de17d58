// A forked child has only the forking thread. Whatever the others held must not hang it.
#include <recfn/observer.hpp>

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/tally.hpp"

namespace {

using namespace std::chrono_literals;
using process::Tally;

void work() {
  RECFN_SCOPE("outer", "size", 3);
  const recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("async");
  recfn::with_context([] { RECFN_SCOPE("inner"); })();
}

void add_observe_and_remove() {
  Tally tally;
  recfn::ObserverHandle handle = recfn::add_global_observer(tally.observer());
  work();
  std::thread(work).join();
  CHECK(handle.drain(60s));
  CHECK(handle.remove());
  CHECK_SAW(tally, 6);
}

void children_work_after_200_forks_under_load_and_churn() {
  Tally steady;
  recfn::ObserverHandle inherited = recfn::add_global_observer(steady.observer().needs_ids());
  std::atomic<bool> done{false};
  std::atomic<long> changes{0};
  const auto load = [&] {
    while (!done) work();
  };
  const auto churn = [&] {
    for (Tally tally; !done; ++changes) {
      const auto global = recfn::add_global_observer(tally.observer().names("out*"));
      const auto own = recfn::add_thread_observer(tally.observer().sampling(0.5));
      std::thread(work).join();
    }
  };
  const auto switch_on_and_off = [&] {
    Tally tally;
    recfn::ObserverHandle handle = recfn::add_thread_observer(tally.observer());
    while (!done) {
      handle.disable();
      handle.enable();
    }
  };
  std::thread threads[] = {std::thread(load), std::thread(churn), std::thread(switch_on_and_off)};
  while (changes == 0) std::this_thread::yield();

  constexpr int at_once = 10;
  for (int forks = 0; forks < 200; forks += at_once) {
    pid_t children[at_once];
    for (pid_t& child : children) {
      if ((child = process::fork_child()) != 0) continue;
      add_observe_and_remove();
      const long before = steady.ends;
      work();
      CHECK_THAT(steady.ends - before, ==, 3);
      CHECK(inherited.remove());
      std::exit(0);
    }
    for (const pid_t child : children) CHECK_THAT(process::wait_for(child), ==, 0);
  }

  done = true;
  for (std::thread& thread : threads) thread.join();
  CHECK_SAW(steady, steady.starts.load());
}

void a_child_does_not_wait_for_a_callback_of_another_thread() {
  process::Semaphore inside;
  process::Semaphore leave;
  recfn::ObserverHandle handle =
      recfn::add_global_observer(recfn::Observer([&](const recfn::Call&) {
        inside.post();
        leave.wait();
      }));
  std::thread stuck([] { RECFN_SCOPE("stuck"); });
  inside.wait();
  const int code = process::in_child([&] {
    CHECK(handle.drain(60s));
    CHECK(handle.remove());
    add_observe_and_remove();
  });
  CHECK_THAT(code, ==, 0);
  leave.post();
  stuck.join();
}

void a_scope_that_is_open_at_the_fork_ends_in_both_processes() {
  Tally tally;
  const auto handle = recfn::add_global_observer(tally.observer());
  recfn::RecordFunction scope = RECFN_BEGIN("forking");
  const auto finish = [&] {
    scope.end();
    CHECK_SAW(tally, 1);
  };
  CHECK_THAT(process::in_child(finish), ==, 0);
  finish();
}

void a_callback_may_fork() {
  pid_t child = -1;
  recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call&) { child = process::fork_child(); }));
  { RECFN_SCOPE("forking"); }
  CHECK(handle.remove());
  add_observe_and_remove();
  if (child != 0) CHECK_THAT(process::wait_for(child), ==, 0);
}

void the_hosts_earlier_fork_hooks_may_use_the_registry() {
  static recfn::ObserverHandle handle;
  const auto pause = [] { handle.disable(); };
  const auto resume = [] { handle.enable(); };
  const auto remove = [] { handle.remove(); };
  CHECK(::pthread_atfork(pause, resume, remove) == 0);
  handle = recfn::add_global_observer(recfn::Observer(nullptr));
  CHECK_THAT(process::in_child([] { CHECK(!handle); }), ==, 0);
  CHECK(recfn::is_active());
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {CASE(children_work_after_200_forks_under_load_and_churn),
       CASE(a_child_does_not_wait_for_a_callback_of_another_thread),
       CASE(a_scope_that_is_open_at_the_fork_ends_in_both_processes), CASE(a_callback_may_fork),
       CASE(the_hosts_earlier_fork_hooks_may_use_the_registry)});
}
