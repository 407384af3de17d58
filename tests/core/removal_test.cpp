#include <gtest/gtest.h>

#include <atomic>
#include <memory>

#include "core/watch.hpp"

namespace core_test {
namespace {

constexpr std::chrono::seconds at_once{0};

// Parks a thread inside the start or the end callback, on the quick path or the general one.
struct ParkedCallback {
  ParkedCallback(bool in_end, bool crowded) : bystander(add_bystander(crowded)) {
    const auto park = [this, token = closure](bool here) {
      if (!here || !armed) return;
      entered.open();
      may_leave.wait();
      left = true;
    };
    handle = recfn::add_global_observer(
        Observer([=](const Call&) { park(!in_end); }, [=](const Call&) { park(in_end); }));
    thread = std::thread([this] {
      leaf();
      armed = true;
      leaf();
    });
    entered.wait();
  }
  ParkedCallback(const ParkedCallback&) = delete;
  ParkedCallback& operator=(const ParkedCallback&) = delete;
  ~ParkedCallback() {
    may_leave.open();
    thread.join();
  }

  std::shared_ptr<int> closure = std::make_shared<int>();
  Gate entered;
  Gate may_leave;
  bool armed = false;
  std::atomic<bool> left{false};
  ObserverHandle bystander;
  ObserverHandle handle;
  std::thread thread;
};

TEST(Removal, WaitsForACallbackInFlight) {
  for (int variant = 0; variant < 4; ++variant) {
    ParkedCallback parked((variant & 1) != 0, (variant & 2) != 0);
    std::thread remover([&] {
      EXPECT_TRUE(parked.handle.remove());
      EXPECT_TRUE(parked.left);
      EXPECT_EQ(parked.closure.use_count(), 1);
    });
    while (parked.handle) std::this_thread::yield();
    // Other removals go through meanwhile, and give a hasty remover the time to show itself.
    for (int i = 0; i < 200; ++i) {
      EXPECT_TRUE(add_bystander(true).remove());
      std::this_thread::yield();
    }
    EXPECT_GT(parked.closure.use_count(), 1);
    parked.may_leave.open();
    remover.join();
  }
}

TEST(Removal, DrainCountsACallbackInFlightAsOpen) {
  for (int variant = 0; variant < 4; ++variant) {
    ParkedCallback parked((variant & 1) != 0, (variant & 2) != 0);
    EXPECT_FALSE(parked.handle.drain(at_once));
    parked.may_leave.open();
    EXPECT_TRUE(parked.handle.drain(std::chrono::hours::max()));
  }
}

TEST(Removal, DoesNotWaitForOpenScopesWhoseStateDiesWhenTheyClose) {
  for (const bool crowded : {false, true}) {
    const auto bystander = add_bystander(crowded);
    const auto state = std::make_shared<int>();
    int ends = 0;
    auto handle = recfn::add_global_observer(
        Observer([&](const Call&) { return std::shared_ptr<int>(state); },
                 [&](const Call&, const std::shared_ptr<int>&) { ++ends; }));
    leaf();
    recfn::RecordFunction open = RECFN_BEGIN("open");
    EXPECT_TRUE(handle.remove());
    EXPECT_EQ(state.use_count(), 2);

    // This one takes over the record, and must not take over the scope.
    Log log;
    auto successor = recfn::add_global_observer(log.observer());
    EXPECT_TRUE(successor.drain(at_once));
    successor.enable();
    open.end();
    EXPECT_EQ(state.use_count(), 1);
    EXPECT_EQ(ends, 1);
    EXPECT_EQ(log.take(), "");
  }
}

TEST(Removal, AStaleHandleDoesNotTouchItsSuccessor) {
  Log log;
  auto stale = add_bystander(true);
  stale.remove();
  const auto successor = recfn::add_global_observer(log.observer());
  stale.disable();
  EXPECT_TRUE(stale.drain(at_once));
  EXPECT_TRUE(stale.remove());
  EXPECT_FALSE(stale);
  leaf();
  EXPECT_EQ(log.take(), "+leaf -leaf");
}

TEST(Removal, InsideACallbackOnlyStopsNewOnes) {
  const auto closure = std::make_shared<int>();
  Log log;
  ObserverHandle self;
  ObserverHandle later;
  self = recfn::add_global_observer(Observer(
      [&, closure](const Call&) {
        EXPECT_FALSE(self.drain(std::chrono::hours(1)));
        EXPECT_FALSE(self.remove());
        EXPECT_FALSE(later.remove());
        log.add("start");
      },
      [&](const Call&) { log.add("end"); }));
  later = recfn::add_global_observer(log.observer());
  leaf();
  leaf();
  EXPECT_EQ(log.take(), "start");
  EXPECT_EQ(closure.use_count(), 2);
  EXPECT_TRUE(self.remove());
  EXPECT_EQ(closure.use_count(), 1);
}

TEST(Removal, AHandleDestroyedInACallbackLeavesItsClosuresToTheNextRemoval) {
  const auto closure = std::make_shared<int>();
  auto handle = std::make_unique<ObserverHandle>();
  *handle = recfn::add_global_observer(Observer([&, closure](const Call&) { handle.reset(); }));
  leaf();
  EXPECT_EQ(closure.use_count(), 2);
  add_bystander(true).remove();
  EXPECT_EQ(closure.use_count(), 1);
}

TEST(Removal, AClosureMayOwnHandles) {
  auto self = std::make_shared<ObserverHandle>();
  *self = recfn::add_global_observer(Observer([self, other = add_bystander(true)](const Call&) {}));
  ObserverHandle& only_owner = *self;
  self.reset();
  EXPECT_TRUE(only_owner.remove());
  EXPECT_FALSE(recfn::is_active());
}

TEST(Removal, AnObserverAddedInACallbackSeesOnlyLaterScopes) {
  Log log;
  ObserverHandle added;
  const auto adder = recfn::add_global_observer(Observer([&](const Call&) {
    if (!added) added = recfn::add_thread_observer(log.observer());
  }));
  RECFN_BEGIN("first").end();
  leaf();
  EXPECT_EQ(log.take(), "+leaf -leaf");
}

TEST(Removal, MovingAHandleMovesTheObserver) {
  Log log;
  ObserverHandle first = recfn::add_global_observer(log.observer("a"));
  ObserverHandle second = recfn::add_global_observer(log.observer("b"));
  second = std::move(first);
  first = ObserverHandle();
  leaf();
  EXPECT_EQ(log.take(), "a+leaf a-leaf");
}

TEST(Removal, ReleaseKeepsTheObserver) {
  const auto starts = std::make_shared<int>();
  on_another_thread([&] {
    recfn::add_thread_observer(Observer([starts](const Call&) { ++*starts; })).release();
    leaf();
  });
  EXPECT_EQ(*starts, 1);
  EXPECT_EQ(starts.use_count(), 2);
}

TEST(Removal, TenThousandTimesUnderLoadNoCallbackOutlivesIt) {
  std::atomic<bool> stop{false};
  const auto run = [&] {
    while (!stop) {
      for (int i = 0; i < 20; ++i) {
        RECFN_SCOPE("outer");
        leaf();
        RECFN_BEGIN_ASYNC("async").end();
      }
      std::this_thread::yield();
    }
  };
  std::thread workers[] = {std::thread(run), std::thread(run)};
  std::atomic<int> removed_up_to{-1};
  std::atomic<long> late{0};
  std::atomic<long> callbacks{0};
  for (int round = 0; round < 10'000; ++round) {
    const auto victim = std::make_unique<int>(round);
    const auto touch = [&, which = victim.get()](const Call&) {
      ++callbacks;
      if (*which <= removed_up_to) ++late;
    };
    const long before = callbacks;
    auto handle = recfn::add_global_observer(Observer(touch, touch));
    while (round % 50 == 0 && callbacks == before) std::this_thread::yield();
    handle.remove();
    removed_up_to = round;
  }
  stop = true;
  for (std::thread& worker : workers) worker.join();
  EXPECT_EQ(late, 0);
}

}  // namespace
}  // namespace core_test
