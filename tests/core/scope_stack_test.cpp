// Fibers, played by hand: a guard that stays open while its stack is swapped out.
#include <gtest/gtest.h>

#include <recfn/profiler.hpp>
#include <recfn/scope_stack.hpp>
#include <recfn/statistics.hpp>

#include <map>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "core/watch.hpp"

namespace core_test {
namespace {

template <class Work>
void resume(recfn::ScopeStack& fiber, Work work) {
  fiber.swap_with_thread();
  work();
  fiber.swap_with_thread();
}

TEST(ScopeStack, EachFiberHasItsOwnParentsAndMayChangeThreads) {
  std::map<std::uint64_t, std::string> names{{0, "none"}};
  Log log;
  const auto start = [&](const Call& call) {
    names[call.id()] = call.name();
    log.add(std::string(call.name()) + "<" + names.at(call.parent_id()));
  };
  const auto handle = recfn::add_global_observer(Observer(start).needs_ids());
  RECFN_SCOPE("scheduler");
  recfn::ScopeStack fibers[2];
  recfn::RecordFunction requests[2];
  resume(fibers[0], [&] { requests[0] = RECFN_BEGIN("a"); });
  resume(fibers[1], [&] { requests[1] = RECFN_BEGIN("b"); });
  leaf();
  resume(fibers[0], [&] {
    leaf();
    requests[0].end();
  });
  on_another_thread([&] {
    resume(fibers[1], [&] {
      leaf();
      requests[1].end();
    });
  });
  EXPECT_EQ(log.take(), "scheduler<none a<none b<none leaf<scheduler leaf<a leaf<b");
  EXPECT_TRUE(fibers[0].empty() && fibers[1].empty());
  EXPECT_EQ(recfn::diagnostics().misplaced_ends, 0U);
}

TEST(ScopeStack, AThreadKeepsItsOwnObserversAndItsName) {
  Log log;
  recfn::set_thread_name("worker");
  const auto handle = recfn::add_thread_observer(log.observer());
  recfn::ScopeStack fiber;
  recfn::RecordFunction outer = RECFN_BEGIN("outer");
  resume(fiber, [] {
    leaf();
    EXPECT_EQ(recfn::thread_name(), "worker");
  });
  leaf();
  outer.end();
  EXPECT_EQ(log.take(), "+outer +leaf -leaf +leaf -leaf -outer");
  EXPECT_EQ(recfn::thread_name(), "worker");
}

TEST(ScopeStack, FibersThatFollowOneAnotherTakeNoNewIndices) {
  std::set<std::uint32_t> indices;
  const auto handle = recfn::add_global_observer(
      Observer([&](const Call& call) { indices.insert(call.thread_index()); }));
  RECFN_SCOPE("scheduler");
  for (int i = 0; i < 1000; ++i) {
    recfn::ScopeStack fiber;
    recfn::RecordFunction request;
    resume(fiber, [&] { request = RECFN_BEGIN("request"); });
    resume(fiber, [&] { request.end(); });
  }
  EXPECT_EQ(indices.size(), 2U);
}

TEST(ScopeStack, AScopeThatEndsWhileItIsSetAsideIsCounted) {
  const Reports reports;
  Log log;
  auto handle = recfn::add_global_observer(log.observer());
  recfn::RecordFunction request;
  {
    recfn::ScopeStack fiber;
    resume(fiber, [&] { request = RECFN_BEGIN("request"); });
    EXPECT_FALSE(handle.drain(std::chrono::seconds(0)));
  }
  request.end();
  EXPECT_TRUE(handle.drain(std::chrono::seconds(0)));
  EXPECT_EQ(log.take(), "+request");
  EXPECT_EQ(recfn::diagnostics().misplaced_ends, 1U);
}

TEST(ScopeStack, RemovalDoesNotWaitForAFiberThatWasSwitchedOutInsideACallback) {
  recfn::ScopeStack other;
  ObserverHandle handle;
  std::optional<bool> removed;
  handle = recfn::add_global_observer(
      Observer([&](const Call&) { resume(other, [&] { removed = handle.remove(); }); }));
  leaf();
  EXPECT_EQ(removed, false);
  EXPECT_TRUE(handle.remove());
}

TEST(ScopeStack, AThreadDoesNotKeepTheIdOfOneWhoseFiberItFinished) {
  std::vector<std::uint64_t> ids;
  int exits = 0;
  const auto handle =
      recfn::add_global_observer(Observer([&](const Call& call) {
                                   ids.push_back(call.thread_id());
                                 }).on_thread_event([&](const recfn::ThreadEvent& event) {
        exits += event.type == recfn::ThreadEvent::Type::exiting ? 1 : 0;
      }));
  recfn::ScopeStack fiber;
  recfn::RecordFunction request;
  on_another_thread([&] { resume(fiber, [&] { request = RECFN_BEGIN("request"); }); });
  EXPECT_EQ(exits, 1);
  resume(fiber, [&] { request.end(); });
  leaf();
  EXPECT_NE(ids.at(1), ids.at(0));
}

TEST(ScopeStack, RemovalOnAnotherThreadWaitsForAFiberThatIsInsideACallback) {
  recfn::ScopeStack other;
  ObserverHandle handle;
  std::thread remover;
  bool removed = false;
  handle = recfn::add_global_observer(Observer([&](const Call&) {
    resume(other, [&] {
      remover = std::thread([&] { removed = handle.remove(); });
      while (recfn::is_active()) std::this_thread::yield();
    });
  }));
  leaf();
  remover.join();
  EXPECT_TRUE(removed);
}

TEST(ScopeStack, TheProfilerAndStatisticsSeeTheTreesOfRandomlyInterleavedFibers) {
  struct Fiber {
    recfn::ScopeStack stack;
    recfn::RecordFunction open[3];
    std::size_t depth = 0;
  };
  recfn::Profiler profiler;
  recfn::Statistics statistics;
  std::uint64_t begun[3] = {};
  Fiber fibers[8];
  const auto step = [&](Fiber& fiber, bool deeper) {
    resume(fiber.stack, [&] {
      if (!deeper) return fiber.open[--fiber.depth].end();
      ++begun[fiber.depth];
      fiber.open[fiber.depth] =
          fiber.depth == 0 ? RECFN_BEGIN("0") : RECFN_DYNAMIC_BEGIN(std::to_string(fiber.depth));
      ++fiber.depth;
    });
  };
  std::mt19937 random(2);
  for (int i = 0; i < 3000; ++i) {
    Fiber& fiber = fibers[random() % 8];
    const bool deeper = fiber.depth == 0 || (fiber.depth < 3 && random() % 2 == 0);
    random() % 30 == 0 ? on_another_thread([&] { step(fiber, deeper); }) : step(fiber, deeper);
  }
  for (Fiber& fiber : fibers) {
    while (fiber.depth > 0) step(fiber, false);
  }
  for (const recfn::Summary& summary : {statistics.stop(), recfn::summarize(profiler.stop())}) {
    ASSERT_EQ(summary.tree.size(), 3U);
    for (std::uint32_t depth = 0; depth < 3; ++depth) {
      EXPECT_EQ(summary.tree[depth].name, std::to_string(depth));
      EXPECT_EQ(summary.tree[depth].parent, depth - 1);
      EXPECT_EQ(summary.tree[depth].calls, begun[depth]);
    }
  }
}

}  // namespace
}  // namespace core_test
