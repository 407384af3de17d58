// A signal handler that has guards of its own may interrupt a guard anywhere.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>

#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <vector>

#include "support/check.hpp"

namespace {

std::atomic<long> handled{0};

// Five scopes, of which each observer must see all. The handler's may go unobserved.
constexpr long scopes_in_work = 5;

void work() {
  RECFN_SCOPE("work");
  RECFN_SCOPE("work", "key", 1);
  RECFN_DYNAMIC_SCOPE("work", "key", 1);
  recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("work");
  recfn::RecordFunction named = RECFN_BEGIN("work");
  named.output("key", 1);
}

void guards_in_handler(int) {
  RECFN_SCOPE("handler");
  RECFN_DYNAMIC_SCOPE("handler", "key", 2);
  const recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("handler");
  ++handled;
}

// Checks that no call gets another's name, arguments or state.
struct Witness {
  recfn::Observer observer() {
    return recfn::Observer(
        [this](const recfn::Call& call) {
          const bool is_work = call.name() == "work";
          CHECK(is_work || call.name() == "handler");
          for (const recfn::Argument& input : call.inputs()) {
            CHECK_THAT(input.value.as_int(), ==, is_work ? 1 : 2);
          }
          ++open;
          return call.site_id();
        },
        [this](const recfn::Call& call, std::uint32_t site) {
          CHECK_THAT(call.site_id(), ==, site);
          --open;
          ++(call.name() == "work" ? work_scopes : handler_scopes);
        });
  }

  std::atomic<long> open{0};
  std::atomic<long> work_scopes{0};
  std::atomic<long> handler_scopes{0};
};

// Calls `run`, which gives how often it did work(), under observers that take each path through the
// library.
template <class Run>
void under_each_set_of_observers(Run run) {
  Witness witness;
  Witness other;
  const std::vector<recfn::Observer> sets[] = {
      {witness.observer()},
      {witness.observer().names({"work", "handler"})},
      {witness.observer().needs_inputs().needs_outputs().needs_ids(),
       other.observer().sampling(0.5)}};
  for (const std::vector<recfn::Observer>& set : sets) {
    std::vector<recfn::ObserverHandle> handles;
    handles.reserve(set.size());
    for (const recfn::Observer& each : set) handles.push_back(recfn::add_global_observer(each));
    work();
    witness.work_scopes = 0;
    const long rounds = run(handles.front());
    CHECK_THAT(witness.work_scopes.load(), ==, rounds * scopes_in_work);
    CHECK_THAT(witness.open.load(), ==, 0);
    CHECK_THAT(other.open.load(), ==, 0);
    CHECK(handles.front().drain(std::chrono::seconds(0)));
  }
  CHECK_THAT(recfn::diagnostics().lost_scopes, ==, 0);
}

void a_handler_that_interrupts_a_callback_goes_unobserved() {
  std::signal(SIGUSR1, guards_in_handler);
  const auto interrupt = [](const recfn::Call&) { std::raise(SIGUSR1); };
  const auto interrupting = recfn::add_global_observer(recfn::Observer(interrupt, interrupt));
  work();
  Witness witness;
  const auto handle = recfn::add_global_observer(witness.observer());
  work();
  CHECK_THAT(handled.load(), ==, 4 * scopes_in_work);
  CHECK_THAT(witness.work_scopes.load(), ==, scopes_in_work);
  CHECK_THAT(witness.handler_scopes.load(), ==, 0);
}

void a_handler_under_an_enabled_guard_goes_unobserved() {
  std::signal(SIGUSR1, [](int signal) {
    const recfn::EnabledGuard off(false);
    guards_in_handler(signal);
  });
  Witness witness;
  const auto handle = recfn::add_global_observer(witness.observer());
  std::raise(SIGUSR1);
  work();
  CHECK_THAT(handled.load(), ==, 1);
  CHECK_THAT(witness.work_scopes.load(), ==, scopes_in_work);
  CHECK_THAT(witness.handler_scopes.load(), ==, 0);
}

void a_storm_of_signals_loses_no_scope() {
  std::signal(SIGPROF, guards_in_handler);
  under_each_set_of_observers([](recfn::ObserverHandle& handle) {
    const itimerval often{{0, 100}, {0, 100}};
    const itimerval never{};
    long rounds = 0;
    CHECK(::setitimer(ITIMER_PROF, &often, nullptr) == 0);
    for (handled = 0; handled < 50; ++rounds) {
      handle.disable();  // The handler also lands under the registry's lock.
      handle.enable();
      work();
    }
    CHECK(::setitimer(ITIMER_PROF, &never, nullptr) == 0);
    return rounds;
  });
}

// Such a handler counts on the default action being back when it raises the signal again.
void an_earlier_one_shot_handler_runs_once() {
  for (const int signal : {SIGABRT, SIGTERM}) {
    const int code = process::in_child([&] {
      const rlimit no_core_file{};
      CHECK(::setrlimit(RLIMIT_CORE, &no_core_file) == 0);
      struct sigaction action {};
      action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
      action.sa_handler = [](int again) {
        CHECK_THAT(++handled, ==, 1);
        std::raise(again);
      };
      CHECK(::sigaction(signal, &action, nullptr) == 0);
      recfn::FlightRecorderOptions options;
      options.dump_path = "one_shot_handler.json";
      options.dump_on_crash = true;
      options.dump_signal = SIGTERM;
      options.max_dumps = 0;
      const recfn::FlightRecorder recorder(options);
      std::raise(signal);
    });
    CHECK_THAT(code, ==, 128 + signal);
  }
  CHECK(std::remove("one_shot_handler.json") == 0);
}

#if defined(__x86_64__) && !defined(RECFN_SANITIZED)
#define HAVE_SINGLE_STEPS

constexpr greg_t trap_flag = 0x100;
std::atomic<bool> stepping{false};
void (*at_each_step)(int) = nullptr;

void on_trap(int signal, siginfo_t*, void* context) {
  greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
  flags = stepping ? flags | trap_flag : flags & ~trap_flag;
  at_each_step(signal);
}

// With the CPU's trap flag set, a signal arrives after every instruction.
template <class Work>
void step_through(Work stepped, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  CHECK(::sigaction(SIGTRAP, &action, nullptr) == 0);
  at_each_step = handler;
  stepping = true;
  std::raise(SIGTRAP);
  stepped();
  stepping = false;
}

void step_through_work(void (*handler)(int)) {
  under_each_set_of_observers([&](recfn::ObserverHandle& handle) {
    handled = 0;
    for (const bool registry_changed : {false, true}) {
      if (registry_changed) handle.disable();
      handle.enable();
      step_through(work, handler);
    }
    CHECK_THAT(handled.load(), >, 200);
    return 2;
  });
}

void a_handler_after_every_instruction_loses_no_scope() { step_through_work(guards_in_handler); }

void a_disabled_handler_after_every_instruction_loses_no_scope() {
  step_through_work([](int signal) {
    const recfn::EnabledGuard off(false);
    guards_in_handler(signal);
  });
}

// Were the handler observed under the registry's lock, this callback would wait for it for ever.
void a_handler_that_interrupts_a_change_to_the_registry_goes_unobserved() {
  recfn::ObserverHandle changed = recfn::add_global_observer(recfn::Observer(nullptr));
  const auto locking = recfn::add_global_observer(
      recfn::Observer([](const recfn::Call&) { recfn::set_enabled(true); }));
  work();
  const auto change = [&] {
    changed.disable();
    changed.enable();
    recfn::set_enabled(true);
    CHECK(changed.remove());
  };
  step_through(change, guards_in_handler);
  CHECK_THAT(handled.load(), >, 200);
}

#endif

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {
          CASE(a_handler_that_interrupts_a_callback_goes_unobserved),
          CASE(a_handler_under_an_enabled_guard_goes_unobserved),
          CASE(a_storm_of_signals_loses_no_scope),
          CASE(an_earlier_one_shot_handler_runs_once),
#ifdef HAVE_SINGLE_STEPS
          CASE(a_handler_after_every_instruction_loses_no_scope),
          CASE(a_disabled_handler_after_every_instruction_loses_no_scope),
          CASE(a_handler_that_interrupts_a_change_to_the_registry_goes_unobserved),
#endif
      });
}
