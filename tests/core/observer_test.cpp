#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <memory>
#include <set>

#include "core/watch.hpp"

namespace core_test {
namespace {

TEST(Observer, StartsRunInOrderOfRegistrationAndEndsInReverse) {
  Log log;
  auto early = recfn::add_global_observer(log.observer("x"));
  const auto a = recfn::add_global_observer(log.observer("a"));
  const auto b = recfn::add_thread_observer(log.observer("b"));
  early.remove();
  const auto c = recfn::add_global_observer(log.observer("c"));
  leaf();
  EXPECT_EQ(log.take(), "a+leaf b+leaf c+leaf c-leaf b-leaf a-leaf");
}

template <class State, class End>
void expect_state_arrives(End end) {
  for (const bool crowded : {false, true}) {
    const auto bystander = add_bystander(crowded);
    const auto token = std::make_shared<int>(0);
    const auto handle = recfn::add_global_observer(Observer(
        [&](const Call&) {
          return State{std::make_unique<int>(7), token};
        },
        end));
    leaf();
    leaf();
    EXPECT_EQ(*token, 14);
    EXPECT_EQ(token.use_count(), 1);
  }
}

template <std::size_t Padding, std::size_t Alignment>
struct alignas(Alignment) MoveOnly {
  std::unique_ptr<int> value;
  std::shared_ptr<int> token;
  std::array<char, Padding> padding{};

  void deliver() const {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(this) % Alignment, 0U);
    *token += *value;
  }
};

TEST(Observer, EndTakesStateByValueOrByAnyReference) {
  using State = MoveOnly<8, 16>;
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  expect_state_arrives<State>([](const Call&, State state) { state.deliver(); });
  expect_state_arrives<State>([](const Call&, State& state) { state.deliver(); });
  expect_state_arrives<State>([](const Call&, const State& state) { state.deliver(); });
  expect_state_arrives<State>([](const Call&, State&& state) { state.deliver(); });
  expect_state_arrives<State>([](const auto&, auto& state) { state.deliver(); });
}

TEST(Observer, StateMayBeLargeOrOverAligned) {
  expect_state_arrives<MoveOnly<500, 8>>([](const Call&, const auto& state) { state.deliver(); });
  expect_state_arrives<MoveOnly<8, 32>>([](const Call&, const auto& state) { state.deliver(); });
}

TEST(Observer, CallbacksMayBeMoveOnlyOrMissing) {
  int ends = 0;
  const auto handle = recfn::add_global_observer(
      Observer(nullptr, [&, step = std::make_unique<int>(2)](const Call&) { ends += *step; }));
  leaf();
  EXPECT_EQ(ends, 2);
}

TEST(Observer, FiltersByCategoryAndName) {
  Log log;
  const auto scopes = [] {
    RECFN_BEGIN_IN("db", "query one").end();
    RECFN_BEGIN_IN("db", "commit").end();
    RECFN_BEGIN_IN("net", "query two").end();
    RECFN_DYNAMIC_BEGIN_IN("db", "query three").end();
    RECFN_DYNAMIC_BEGIN_IN("db", "rollback").end();
  };
  const auto starts = [&](const Call& call) { log.add(std::string(call.name()) + ","); };
  for (int round = 0; round < 2; ++round) {
    auto handle = recfn::add_global_observer(Observer(starts).categories({"db"}).names("query*"));
    scopes();
    scopes();
    EXPECT_EQ(log.take(), "query one, query three, query one, query three,");
    handle = recfn::add_global_observer(Observer(starts).names({"commit", "*two"}));
    scopes();
    EXPECT_EQ(log.take(), "commit, query two,");
  }
}

TEST(Observer, SeesASiteThatAnotherThreadReachedFirst) {
  Log log;
  const auto handle = recfn::add_thread_observer(log.observer().names("leaf"));
  const auto deaf = recfn::add_global_observer(log.observer().names("other"));
  on_another_thread(leaf);
  leaf();
  EXPECT_EQ(log.take(), "+leaf -leaf");
}

TEST(Observer, TwoHundredThreadsEachHoldTheirOwn) {
  constexpr int count = 200;
  std::atomic<int> ready{0};
  Gate all_ready;
  std::vector<long> seen(count);
  std::vector<std::thread> threads(count);
  for (int i = 0; i < count; ++i) {
    threads[i] = std::thread([&, i] {
      const auto handle = recfn::add_thread_observer(counting(seen[i]));
      if (++ready == count) all_ready.open();
      all_ready.wait();
      for (int call = 0; call < i; ++call) leaf();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < count; ++i) EXPECT_EQ(seen[i], i);
}

TEST(Observer, AThreadDoesNotInheritTheObserversOfOneThatExited) {
  Log log;
  ObserverHandle handle;
  on_another_thread([&] {
    handle = recfn::add_thread_observer(log.observer());
    recfn::set_thread_name("first");
    leaf();
  });
  const auto bystander = add_bystander(true);
  on_another_thread([] {
    leaf();
    EXPECT_NE(recfn::thread_name(), "first");
  });
  EXPECT_EQ(log.take(), "+leaf -leaf");
}

TEST(Observer, ParentIsTheNearestScopeThatTheObserverStarted) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> seen;
  const auto note = [&](const Call& call) { seen.emplace_back(call.id(), call.parent_id()); };
  const auto no_ids = recfn::add_global_observer(
      Observer([](const Call& call) { EXPECT_EQ(call.id() + call.parent_id(), 0U); }));
  const auto all = recfn::add_global_observer(Observer(nullptr).needs_ids());
  RECFN_SCOPE("before it was added");
  const auto handle = recfn::add_global_observer(Observer(note).needs_ids().categories("default"));
  recfn::RecordFunction root = RECFN_BEGIN("root");
  RECFN_SCOPE_IN("hidden", "between");
  const recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("async");
  leaf();
  root.end();
  leaf();

  ASSERT_EQ(seen.size(), 4U);
  EXPECT_EQ(seen[0].second, 0U);
  EXPECT_EQ(seen[1].second, seen[0].first);
  EXPECT_EQ(seen[2].second, seen[0].first);
  EXPECT_EQ(seen[3].second, 0U);
  EXPECT_EQ((std::set<std::uint64_t>{0, seen[0].first, seen[1].first, seen[2].first, seen[3].first})
                .size(),
            5U);
}

TEST(Observer, IdsAreUniqueAcrossThreadsAndTheSameAtTheEnd) {
  std::set<std::uint64_t> ids;
  const auto handle =
      recfn::add_global_observer(Observer([](const Call& call) { return call.id(); },
                                          [&](const Call& call, std::uint64_t id) {
                                            EXPECT_EQ(call.id(), id);
                                            ids.insert(id);
                                          })
                                     .needs_ids());
  for (int i = 0; i < 5; ++i) {
    leaf();
    on_another_thread(leaf);
  }
  EXPECT_EQ(ids.size(), 10U);
}

TEST(Observer, ScopesInsideACallbackAreNotObserved) {
  for (const bool crowded : {false, true}) {
    const auto bystander = add_bystander(crowded);
    int calls = 0;
    const auto reenter = [&](const Call&) {
      ++calls;
      const recfn::EnabledGuard even_so(true);
      leaf();
      RECFN_DYNAMIC_BEGIN_ASYNC("s", "k", 1).end();
    };
    const auto handle = recfn::add_global_observer(Observer(reenter, reenter));
    leaf();
    leaf();
    EXPECT_EQ(calls, 4);
  }
}

TEST(Observer, AGuardThatACallbackEndsStillGetsItsEnd) {
  Log log;
  recfn::AsyncRecordFunction pending;
  std::unique_ptr<recfn::RecordFunction> outer;
  auto handle = recfn::add_global_observer(Observer(nullptr, [&](const Call& call) {
    log.add(std::string(call.name()));
    if (call.name() != "leaf") return;
    pending.end();
    outer.reset();
  }));
  for (int round = 0; round < 2; ++round) {
    pending = RECFN_BEGIN_ASYNC("pending");
    outer = std::make_unique<recfn::RecordFunction>(RECFN_BEGIN("outer"));
    leaf();
    EXPECT_EQ(log.take(), "leaf pending outer");
  }
  EXPECT_TRUE(handle.drain(std::chrono::seconds(0)));
}

TEST(Observer, SwitchesStopStartsButNotEnds) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  leaf();
  {
    recfn::RecordFunction open = RECFN_BEGIN("open");
    const recfn::EnabledGuard off(false);
    leaf();
    on_another_thread([] { RECFN_SCOPE("elsewhere"); });
    {
      const recfn::EnabledGuard on(true);
      RECFN_SCOPE("again");
    }
    leaf();
    open.end();
  }
  EXPECT_EQ(log.take(), "+leaf -leaf +open +elsewhere -elsewhere +again -again -open");
  {
    RECFN_SCOPE("open");
    recfn::set_enabled(false);
    EXPECT_FALSE(recfn::is_active());
    const recfn::EnabledGuard on(true);
    leaf();
    on_another_thread(leaf);
  }
  recfn::set_enabled(true);
  EXPECT_TRUE(recfn::is_active());
  leaf();
  EXPECT_EQ(log.take(), "+open -open +leaf -leaf");
}

TEST(Observer, TheGuardsAreIdleAgainOnceTheLastOneIsGoneOrDisabled) {
  EXPECT_FALSE(recfn::is_active());
  auto handle = add_bystander(true);
  EXPECT_TRUE(recfn::is_active());
  handle.disable();
  handle.disable();
  EXPECT_FALSE(recfn::is_active());
  handle.enable();
  handle.enable();
  handle.remove();
  handle.enable();
  EXPECT_FALSE(recfn::is_active());
}

TEST(Observer, HearsOfThreadNamesAndExits) {
  Log log;
  const auto handle = recfn::add_global_observer(
      Observer(nullptr).on_thread_event([&](const recfn::ThreadEvent& event) {
        log.add((event.type == recfn::ThreadEvent::Type::exiting ? "exit:" : "name:") +
                std::string(event.named ? recfn::thread_name() : "(os)"));
      }));
  on_another_thread([] { recfn::set_thread_name("a name of more than fifteen bytes"); });
  on_another_thread(leaf);
  EXPECT_EQ(
      log.take(),
      "name:a name of more than fifteen bytes exit:a name of more than fifteen bytes exit:(os)");
}

}  // namespace
}  // namespace core_test
