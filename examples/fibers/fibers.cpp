// Three requests take turns on one thread, each in a fiber of Boost.Context. Each has its own open
// scopes, so the tree shows them side by side, and not inside one another.
#include <recfn/export.hpp>
#include <recfn/scope_stack.hpp>
#include <recfn/statistics.hpp>

#include <boost/context/fiber.hpp>

#include <deque>
#include <iostream>
#include <utility>

namespace {

using boost::context::fiber;

fiber serve_request(fiber&& scheduler) {
  const auto yield = [&scheduler] { scheduler = std::move(scheduler).resume(); };
  {
    RECFN_SCOPE("request");
    yield();
    RECFN_SCOPE("query");
    yield();
  }
  return std::move(scheduler);
}

struct Task {
  recfn::ScopeStack scopes;
  fiber continuation;

  void resume() {
    scopes.swap_with_thread();
    continuation = std::move(continuation).resume();
    scopes.swap_with_thread();
  }
};

}  // namespace

int main() {
  recfn::Statistics statistics;
  std::deque<Task> tasks;
  for (int i = 0; i < 3; ++i) tasks.push_back({{}, fiber(serve_request)});
  {
    RECFN_SCOPE("scheduler");
    for (; !tasks.empty(); tasks.pop_front()) {
      tasks.front().resume();
      if (tasks.front().continuation) tasks.push_back(std::move(tasks.front()));
    }
  }
  recfn::TableOptions options;
  options.tree = true;
  options.sort_by = recfn::SortBy::name;
  std::cout << recfn::to_table(statistics.stop(), options);
}
