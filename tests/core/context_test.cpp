#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>

#include "core/watch.hpp"

namespace core_test {
namespace {

// Tells the name of each scope's parent, as "child<parent".
Observer genealogist(Log& log) {
  auto names = std::make_shared<std::map<std::uint64_t, std::string>>();
  return Observer([&log, names](const Call& call) {
           (*names)[call.id()] = call.name();
           log.add(std::string(call.name()) + "<" + (*names)[call.parent_id()]);
         })
      .needs_ids();
}

TEST(Context, CarriesObserversAndTheParentOnlyWhileInEffect) {
  Log log;
  const auto handle = recfn::add_thread_observer(genealogist(log));
  RECFN_SCOPE("request");
  const recfn::Context context = recfn::Context::current();
  on_another_thread([&] {
    leaf();
    {
      const recfn::ContextGuard use(context);
      RECFN_SCOPE("task");
      leaf();
    }
    leaf();
  });
  EXPECT_EQ(log.take(), "request< task<request leaf<task");
}

TEST(Context, PassesThroughTasksThatSubmitTasks) {
  Log log;
  const auto handle = recfn::add_thread_observer(genealogist(log));
  RECFN_SCOPE("request");
  on_another_thread(recfn::with_context([] {
    on_another_thread(recfn::with_context(leaf));
    RECFN_SCOPE("task");
    on_another_thread(recfn::with_context(leaf));
  }));
  EXPECT_EQ(log.take(), "request< leaf<request task<request leaf<task");
}

TEST(Context, ReplacesAnotherButKeepsTheThreadsOwnObservers) {
  Log log;
  ObserverHandle handles[2];
  recfn::Context contexts[2];
  for (int i = 0; i < 2; ++i) {
    on_another_thread([&] {
      handles[i] = recfn::add_thread_observer(
          Observer([&log, i](const Call&) { log.add(std::to_string(i)); }));
      contexts[i] = recfn::Context::current();
    });
  }
  const auto own = recfn::add_thread_observer(Observer([&](const Call&) { log.add("own"); }));
  const recfn::ContextGuard outer(contexts[0]);
  leaf();
  {
    const recfn::ContextGuard inner(contexts[1]);
    leaf();
  }
  leaf();
  EXPECT_EQ(log.take(), "0 own 1 own 0 own");
}

TEST(Context, OnItsOwnThreadFiresEachObserverOnceAndHidesOpenScopes) {
  Log log;
  const auto handle = recfn::add_thread_observer(genealogist(log));
  std::function<void()> task;
  {
    RECFN_SCOPE("submitter");
    task = recfn::with_context(leaf);
  }
  RECFN_SCOPE("worker");
  task();
  {
    const recfn::ContextGuard none{recfn::Context()};
    leaf();
  }
  leaf();
  EXPECT_EQ(log.take(), "submitter< worker< leaf<submitter leaf< leaf<worker");
}

TEST(Context, NeverRevivesARemovedObserver) {
  Log log;
  const auto closure = std::make_shared<int>();
  recfn::Context context;
  on_another_thread([&] {
    const auto handle = recfn::add_thread_observer(Observer([closure](const Call&) {}).needs_ids());
    RECFN_SCOPE("gone");
    context = recfn::Context::current();
  });
  EXPECT_EQ(closure.use_count(), 1);

  ObserverHandle stranger;
  on_another_thread([&] { stranger = recfn::add_thread_observer(log.observer()); });
  const recfn::ContextGuard use(context);
  leaf();
  EXPECT_EQ(log.take(), "");
  stranger.remove();
  const auto successor = recfn::add_global_observer(
      Observer([&](const Call& call) { log.add(std::to_string(call.parent_id())); }).needs_ids());
  leaf();
  EXPECT_EQ(log.take(), "0");
}

TEST(Context, CarriesAnObserverThatIsDisabledForNow) {
  Log log;
  auto handle = recfn::add_thread_observer(genealogist(log));
  RECFN_SCOPE("request");
  handle.disable();
  const auto task = recfn::with_context(leaf);
  on_another_thread(task);
  handle.enable();
  on_another_thread(task);
  EXPECT_EQ(log.take(), "request< leaf<request");
}

TEST(Context, CanMakeAnAsyncScopeTheParent) {
  Log log;
  const auto handle = recfn::add_global_observer(genealogist(log));
  const recfn::AsyncRecordFunction fetch = RECFN_BEGIN_ASYNC("fetch");
  leaf();
  on_another_thread([&] {
    const recfn::ContextGuard use(recfn::Context::inside(fetch));
    leaf();
  });
  EXPECT_EQ(log.take(), "fetch< leaf< leaf<fetch");
}

TEST(Context, WithContextPassesArgumentsAndResults) {
  auto task = recfn::with_context(
      [sum = std::make_unique<int>(1)](int more) mutable -> int& { return *sum += more; });
  task(2) += 10;
  EXPECT_EQ(task(3), 16);

  Log log;
  std::thread(recfn::with_context(&Log::add), &log, "member").join();
  EXPECT_EQ(log.take(), "member");
}

TEST(Context, ObserversCanLinkACaptureToItsUse) {
  using Type = recfn::ThreadEvent::Type;
  std::vector<recfn::ThreadEvent> events;
  const auto handle = recfn::add_global_observer(
      Observer(nullptr).on_thread_event([&](const recfn::ThreadEvent& e) { events.push_back(e); }));
  RECFN_SCOPE("request");
  on_another_thread(recfn::with_context(leaf));

  ASSERT_EQ(events.size(), 4U);
  const Type types[] = {Type::context_captured, Type::context_entered, Type::context_left,
                        Type::exiting};
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(events[i].type, types[i]);
    EXPECT_EQ(events[i].context_id, i < 3 ? events[0].context_id : 0);
  }
  EXPECT_NE(events[0].context_id, 0U);
  EXPECT_NE(events[0].thread_id, events[1].thread_id);
}

}  // namespace
}  // namespace core_test
