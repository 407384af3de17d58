// A coroutine takes its guards along to whichever thread resumes it. Needs C++20.
#include <recfn/observer.hpp>

#include <coroutine>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

#include "support/tally.hpp"

namespace {

using process::Tally;

// Runs until its first co_await when called, and frees itself when it returns.
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  void resume_on_another_thread() const { std::thread(handle).join(); }

  std::coroutine_handle<> handle;
};

struct Number : std::suspend_always {
  int await_resume() const { return 7; }
};

struct Name : std::suspend_always {
  const char* await_resume() const { return "name"; }
};

Task with_async_guard() {
  const recfn::AsyncRecordFunction guard = RECFN_BEGIN_ASYNC("async");
  co_await std::suspend_always();
}

Task with_plain_guard() {
  RECFN_SCOPE("misused");
  co_await std::suspend_always();
}

Task with_a_scope_on_each_side() {
  { RECFN_SCOPE("before"); }
  co_await std::suspend_always();
  RECFN_SCOPE("after");
}

void check_that_scopes_still_nest() {
  std::vector<std::uint32_t> depths;
  const auto handle = recfn::add_thread_observer(
      recfn::Observer([&](const recfn::Call& call) { depths.push_back(call.depth()); }));
  RECFN_SCOPE("outer");
  RECFN_SCOPE("inner");
  CHECK(depths == std::vector<std::uint32_t>({0, 1}));
}

void an_async_guard_ends_once_on_the_resuming_thread() {
  Tally tally;
  const auto counting = recfn::add_global_observer(tally.observer());
  const auto checking = recfn::add_global_observer(
      recfn::Observer([](const recfn::Call& call) { return call.thread_id(); },
                      [&](const recfn::Call& call, std::uint32_t began_on) {
                        CHECK(call.thread_id() != began_on);
                      }));
  const Task task = with_async_guard();
  CHECK_THAT(tally.ends.load(), ==, 0);
  task.resume_on_another_thread();
  CHECK_SAW(tally, 1);
  CHECK_THAT(recfn::diagnostics().misplaced_ends, ==, 0);
}

void an_async_guard_ends_when_its_coroutine_is_destroyed() {
  Tally tally;
  const auto handle = recfn::add_global_observer(tally.observer());
  Task task;
  std::thread([&] { task = with_async_guard(); }).join();
  task.handle.destroy();
  CHECK_SAW(tally, 1);
}

// A compiler may keep the address of thread-local data across a co_await.
void a_scope_after_a_move_belongs_to_the_new_thread() {
  Tally global;
  Tally own;
  const auto global_handle = recfn::add_global_observer(global.observer());
  const auto own_handle = recfn::add_thread_observer(own.observer());
  with_a_scope_on_each_side().resume_on_another_thread();
  CHECK_SAW(global, 2);
  CHECK_SAW(own, 1);
}

void a_plain_guard_that_moves_loses_its_end_and_nothing_else() {
  Tally tally;
  recfn::ObserverHandle handle = recfn::add_global_observer(tally.observer());
  with_plain_guard().resume_on_another_thread();
  Task from_a_finished_thread;
  std::thread([&] { from_a_finished_thread = with_plain_guard(); }).join();
  from_a_finished_thread.handle.resume();

  CHECK_THAT(tally.starts.load(), ==, 2);
  CHECK_THAT(tally.ends.load(), ==, 0);
  CHECK_THAT(tally.live_states.load(), ==, 0);
  CHECK_THAT(recfn::diagnostics().misplaced_ends, ==, 2);
  CHECK(handle.drain(std::chrono::seconds(60)));
  check_that_scopes_still_nest();
}

void plain_guards_may_end_elsewhere_while_their_thread_goes_on() {
  Tally tally;
  const auto handle = recfn::add_global_observer(tally.observer());
  constexpr int moved = 1000;
  std::vector<Task> tasks(moved);
  for (Task& task : tasks) task = with_plain_guard();
  std::thread resumer([&] {
    for (const Task& task : tasks) task.handle.resume();
  });
  long stayed = 0;
  for (; recfn::diagnostics().misplaced_ends < moved; ++stayed) {
    RECFN_SCOPE("stays", "count", stayed);
  }
  resumer.join();
  CHECK_THAT(tally.ends.load(), ==, stayed);
  CHECK_THAT(tally.live_states.load(), ==, 0);
  check_that_scopes_still_nest();
}

// Without extensions, inputs are evaluated in a lambda.
#ifndef RECFN_NO_EXTENSIONS
int finished = 0;

Task awaiting_in_an_input() {
  RECFN_SCOPE("misused", "number", co_await Number());
  ++finished;
}

Task awaiting_in_a_name() {
  const auto guard = RECFN_DYNAMIC_BEGIN_ASYNC(co_await Name(), "number", 7);
  ++finished;
}

void finish_on_another_thread(Task (*coroutine)()) {
  finished = 0;
  const Task task = coroutine();
  if (finished == 0) task.resume_on_another_thread();
  CHECK_THAT(finished, ==, 1);
}

// Clang awaits only if an observer wants the input. GCC 12 always does, before the guard begins.
void a_co_await_in_an_input_is_harmless_while_nothing_observes() {
  finish_on_another_thread(awaiting_in_an_input);
  finish_on_another_thread(awaiting_in_a_name);
  check_that_scopes_still_nest();
}

void a_scope_that_moves_inside_an_input_is_seen_whole_or_not_at_all() {
  Tally tally;
  const auto handle = recfn::add_global_observer(tally.observer().needs_inputs());
  awaiting_in_an_input().handle.destroy();
  CHECK_SAW(tally, 0);
  finish_on_another_thread(awaiting_in_an_input);
  finish_on_another_thread(awaiting_in_a_name);
  CHECK(tally.starts == 0 || tally.starts == 2);
  CHECK_SAW(tally, tally.starts.load());
  check_that_scopes_still_nest();
}

void guards_suspended_in_their_inputs_may_resume_in_any_order() {
  Tally tally;
  const auto handle = recfn::add_global_observer(tally.observer().needs_inputs());
  const Task first = awaiting_in_an_input();
  const Task second = awaiting_in_an_input();
  first.handle.resume();
  second.handle.resume();
  CHECK_SAW(tally, 2);
  check_that_scopes_still_nest();
}
#endif

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {
          CASE(an_async_guard_ends_once_on_the_resuming_thread),
          CASE(an_async_guard_ends_when_its_coroutine_is_destroyed),
          CASE(a_scope_after_a_move_belongs_to_the_new_thread),
          CASE(a_plain_guard_that_moves_loses_its_end_and_nothing_else),
          CASE(plain_guards_may_end_elsewhere_while_their_thread_goes_on),

#ifndef RECFN_NO_EXTENSIONS
          CASE(a_co_await_in_an_input_is_harmless_while_nothing_observes),
          CASE(a_scope_that_moves_inside_an_input_is_seen_whole_or_not_at_all),
          CASE(guards_suspended_in_their_inputs_may_resume_in_any_order),
#endif
      });
}
