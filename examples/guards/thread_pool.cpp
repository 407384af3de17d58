// An observer of one request, which follows the request's tasks to other threads.
#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>
#include <future>
#include <iostream>
#include <vector>

void task() { RECFN_SCOPE("task"); }

int main() {
  std::uint64_t request_id = 0;
  std::atomic<int> children{0};
  const auto start = [&](const recfn::Call& call) {
    if (call.name() == "request") request_id = call.id();
    if (call.name() == "task" && call.parent_id() == request_id) ++children;
  };

  const recfn::ObserverHandle handle =
      recfn::add_thread_observer(recfn::Observer(start).needs_ids());
  RECFN_SCOPE("request");
  std::vector<std::future<void>> tasks(4);
  for (auto& each : tasks) each = std::async(std::launch::async, recfn::with_context(task));

  for (auto& each : tasks) each.get();
  std::cout << children << " of " << tasks.size() << " tasks are children of the request\n";
}
