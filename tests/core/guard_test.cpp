#include <gtest/gtest.h>

#include <cerrno>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>

#include "core/watch.hpp"

namespace core_test {
namespace {

std::string show(recfn::Arguments arguments) {
  std::string text;
  for (const recfn::Argument& argument : arguments) {
    text += std::string(argument.key) + "=" + std::string(argument.value.as_string());
    for (const auto item : argument.value.as_list()) text += std::to_string(item) + ",";
    if (argument.value.type() == recfn::ValueType::integer) {
      text += std::to_string(argument.value.as_int());
    }
    text += ";";
  }
  return text;
}

Observer showing_values(Log& log) {
  return Observer([&](const Call& call) { log.add("in:" + show(call.inputs())); },
                  [&](const Call& call) { log.add("out:" + show(call.outputs())); });
}

void named_after_me() { RECFN_FUNCTION(); }

TEST(Guard, IsOnePointer) {
  EXPECT_EQ(sizeof(recfn::RecordFunction), sizeof(void*));
  EXPECT_EQ(sizeof(recfn::AsyncRecordFunction), sizeof(void*));
}

TEST(Guard, ScopesOfOneBlockEndInReverse) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  for (int round = 0; round < 2; ++round) {
    {
      RECFN_SCOPE("a");
      RECFN_SCOPE("b");
      named_after_me();
    }
    EXPECT_EQ(log.take(), "+a +b +named_after_me -named_after_me -b -a");
  }
}

TEST(Guard, EveryFormGivesItsNameCategoryAndKind) {
  Log log;
  const auto describe = [&](const Call& call) {
    log.add(std::string(call.category()) + "/" + std::string(call.name()) + "/" +
            std::to_string(static_cast<int>(call.kind())));
  };
  const auto handle =
      recfn::add_global_observer(Observer(describe).needs_instants().needs_counters());
  const std::string text = "d";
  constexpr std::string_view constant = "s";
  RECFN_FUNCTION_IN("c");
  RECFN_SCOPE_IN("c", constant);
  RECFN_DYNAMIC_SCOPE(text);
  RECFN_DYNAMIC_SCOPE_IN("c", text, "k", 1);
  EXPECT_EQ(log.take(), "c/TestBody/0 c/s/0 default/d/0 c/d/0");
  RECFN_BEGIN(__func__).end();
  RECFN_BEGIN_IN("c", "s").end();
  RECFN_DYNAMIC_BEGIN(text).end();
  RECFN_DYNAMIC_BEGIN_IN("c", text).end();
  EXPECT_EQ(log.take(), "default/TestBody/0 c/s/0 default/d/0 c/d/0");
  RECFN_BEGIN_ASYNC("s", "k", 1).end();
  RECFN_BEGIN_ASYNC_IN("c", "s").end();
  RECFN_DYNAMIC_BEGIN_ASYNC(text).end();
  RECFN_DYNAMIC_BEGIN_ASYNC_IN("c", text).end();
  EXPECT_EQ(log.take(), "default/s/1 c/s/1 default/d/1 c/d/1");
  RECFN_INSTANT("s");
  RECFN_INSTANT_IN("c", "s", "k", 1);
  RECFN_DYNAMIC_INSTANT(text);
  RECFN_DYNAMIC_INSTANT_IN("c", text);
  RECFN_COUNTER("s", 1);
  RECFN_COUNTER_IN("c", "s", 1.5);
  EXPECT_EQ(log.take(), "default/s/2 c/s/2 default/d/2 c/d/2 default/s/3 c/s/3");
}

TEST(Guard, KnowsItsPlaceInTheSource) {
  recfn::Location where;
  std::set<std::uint32_t> sites;
  const auto handle = recfn::add_global_observer(Observer([&](const Call& call) {
    where = recfn::site_info(call.site_id()).location;
    sites.insert(call.site_id());
  }));
  for (int i = 0; i < 3; ++i) RECFN_BEGIN("here").end();
  EXPECT_EQ(where.line, __LINE__ - 1U);
  EXPECT_EQ(where.file, __FILE__);
#ifndef RECFN_NO_EXTENSIONS  // There a BEGIN form does not know it.
  EXPECT_EQ(where.function, "TestBody");
#endif
  RECFN_SCOPE("here");
  EXPECT_EQ(where.function, "TestBody");
  EXPECT_EQ(sites.size(), 2U);
  EXPECT_EQ(sites.count(0), 0U);
  EXPECT_EQ(recfn::site_info(0).category, "");
  EXPECT_EQ(recfn::site_info(UINT32_MAX).category, "");
}

TEST(Guard, EvaluatesInputsOnlyForAnObserverThatWantsThem) {
  int evaluations = 0;
  const auto scope = [&] { RECFN_SCOPE("s", "n", ++evaluations); };
  Log log;
  scope();
  const auto plain = recfn::add_global_observer(showing_values(log));
  scope();
  scope();
  const auto elsewhere = recfn::add_global_observer(log.observer().needs_inputs().names("other"));
  scope();
  EXPECT_EQ(evaluations, 0);
  log.take();

  const auto curious = recfn::add_global_observer(showing_values(log).needs_inputs());
  scope();
  EXPECT_EQ(log.take(), "in: in:n=1; out: out:");
}

TEST(Guard, ASoleObserverGetsInputsRightAfterOneThatWantedNone) {
  Log log;
  const auto scope = [] { RECFN_SCOPE("s", "n", 1); };
  for (const bool wanted : {false, true, false, true}) {
    const auto handle = recfn::add_global_observer(showing_values(log).needs_inputs(wanted));
    scope();
    scope();
    EXPECT_EQ(log.take(), wanted ? "in:n=1; out: in:n=1; out:" : "in: out: in: out:");
  }
}

TEST(Guard, EvaluatesADynamicNameOnlyIfAnObserverMayFire) {
  int evaluations = 0;
  const auto scope = [&] { RECFN_DYNAMIC_SCOPE_IN("c", std::to_string(++evaluations)); };
  Log log;
  scope();
  const auto never = recfn::add_global_observer(log.observer().sampling(0));
  const auto other_category = recfn::add_global_observer(log.observer().categories("x"));
  ObserverHandle other_thread;
  on_another_thread([&] { other_thread = recfn::add_thread_observer(log.observer()); });
  scope();
  EXPECT_EQ(evaluations, 0);

  const auto by_name = recfn::add_global_observer(log.observer().names("2"));
  for (int i = 0; i < 3; ++i) scope();
  EXPECT_EQ(log.take(), "+2 -2");
}

TEST(Guard, CopiesADynamicNameAndCutsItBetweenCharacters) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  {
    std::string name = "first";
    RECFN_DYNAMIC_SCOPE(name);
    name = "later";
    RECFN_DYNAMIC_SCOPE(static_cast<const char*>(nullptr));
  }
  EXPECT_EQ(log.take(), "+first + - -first");

  const std::string fits(recfn::limits::dynamic_name_bytes - 1, 'x');
  RECFN_DYNAMIC_BEGIN(fits + "y").end();
  EXPECT_EQ(log.take(), "+" + fits + "y -" + fits + "y");
  RECFN_DYNAMIC_BEGIN(fits + "\xC3\xA9").end();
  EXPECT_EQ(log.take(), "+" + fits + " -" + fits);
}

TEST(Guard, InputsMayOpenScopesOrThrow) {
  Log log;
  auto handle = recfn::add_global_observer(log.observer().needs_inputs());
  const auto inner = [] {
    RECFN_SCOPE("inner", "k", 1);
    return std::string("outer");
  };
  const auto fail = []() -> const char* { throw std::runtime_error("from an input"); };
  RECFN_DYNAMIC_BEGIN(inner(), "k", inner()).end();
  EXPECT_EQ(log.take(), "+inner -inner +inner -inner +outer -outer");

  EXPECT_THROW(RECFN_BEGIN("s", "k", fail()).end(), std::runtime_error);
  EXPECT_THROW(RECFN_DYNAMIC_BEGIN_ASYNC(fail()).end(), std::runtime_error);
  leaf();
  EXPECT_EQ(log.take(), "+leaf -leaf");
  EXPECT_TRUE(handle.drain(std::chrono::seconds(0)));
}

TEST(Guard, AnObserverThatGoesWhileInputsAreEvaluatedGetsNoStart) {
  Log log;
  auto removed = recfn::add_global_observer(log.observer().needs_inputs());
  RECFN_BEGIN("s", "k", removed.remove()).end();
  auto disabled = recfn::add_global_observer(log.observer().needs_inputs());
  RECFN_BEGIN("s", "k", (disabled.disable(), 1)).end();
  EXPECT_EQ(log.take(), "");
}

TEST(Guard, InputsMayBeStructuredBindings) {
  Log log;
  const auto handle = recfn::add_global_observer(showing_values(log).needs_inputs());
  for (const auto& [key, value] : std::map<std::string, int>{{"k", 3}}) {
    RECFN_BEGIN("s", key, value).end();
  }
  EXPECT_EQ(log.take(), "in:k=3; out:");
}

TEST(Guard, OutputsAreCopiedForThoseWhoWantThem) {
  Log log;
  const auto scope = [] {
    recfn::RecordFunction guard = RECFN_BEGIN("s");
    guard.output(std::string("text"), std::string(30, 'x'));
    guard.output("shape", std::vector<short>{2, -3});
    return guard.wants_outputs();
  };
  const std::string outputs = "out:text=" + std::string(30, 'x') + ";shape=2,-3,;";
  EXPECT_FALSE(scope());
  auto keen = recfn::add_global_observer(showing_values(log).needs_outputs());
  EXPECT_TRUE(scope());
  EXPECT_TRUE(scope());
  leaf();
  EXPECT_EQ(log.take(), "in: " + outputs + " in: " + outputs + " in: out:");

  const auto plain = recfn::add_global_observer(showing_values(log));
  EXPECT_TRUE(scope());
  EXPECT_EQ(log.take(), "in: in: out: " + outputs);
  keen.remove();
  EXPECT_FALSE(scope());
  EXPECT_FALSE(scope());
}

TEST(Guard, EndsEarlyOnceAndLeavesInnerScopesValid) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  for (int round = 0; round < 2; ++round) {
    {
      recfn::RecordFunction outer = RECFN_BEGIN("outer");
      RECFN_SCOPE("inner");
      outer.end();
      outer.end();
      leaf();
    }
    EXPECT_EQ(log.take(), "+outer +inner -outer +leaf -leaf -inner");
  }
}

TEST(Guard, GuardsThatAlwaysOverlapDoNotGrowTheStack) {
  std::uint32_t highest = 0;
  long ends = 0;
  const auto handle = recfn::add_global_observer(Observer(
      [&](const Call& call) {
        highest = std::max({highest, call.slot(), call.depth()});
      },
      [&](const Call&) { ++ends; }));
  std::unique_ptr<recfn::RecordFunction> open;
  for (int i = 0; i < 100'000; ++i)
    open = std::make_unique<recfn::RecordFunction>(RECFN_BEGIN("s"));
  open.reset();
  EXPECT_EQ(ends, 100'000);
  EXPECT_EQ(highest, 1U);
}

TEST(Guard, AssignmentEndsTheScopeThatWasHeld) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  {
    recfn::RecordFunction guard;
    guard = RECFN_BEGIN("first");
    guard = RECFN_BEGIN("second");
    recfn::RecordFunction& same = guard;
    guard = std::move(same);
    EXPECT_EQ(log.take(), "+first +second -first");
  }
  EXPECT_EQ(log.take(), "-second");
}

TEST(Guard, AnAsyncScopeMovesAndEndsOnceOnAnyThread) {
  Log log;
  std::vector<std::uint32_t> threads;
  const auto note_thread = [&](const Call& call) { threads.push_back(call.thread_id()); };
  const auto ids = recfn::add_global_observer(Observer(note_thread, note_thread));
  const auto handle = recfn::add_thread_observer(log.observer());
  recfn::AsyncRecordFunction first = RECFN_BEGIN_ASYNC("first");
  recfn::AsyncRecordFunction moved = std::move(first);
  moved = RECFN_BEGIN_ASYNC("second");
  on_another_thread([&] { moved.end(); });
  moved.end();
  EXPECT_EQ(log.take(), "+first +second -first -second");
  ASSERT_EQ(threads.size(), 4U);
  EXPECT_EQ(threads[2], threads[0]);
  EXPECT_NE(threads[3], threads[0]);
}

TEST(Guard, AnAsyncScopeOutlivesItsThread) {
  Log log;
  auto handle = recfn::add_global_observer(log.observer());
  recfn::AsyncRecordFunction scope;
  on_another_thread([&] { scope = RECFN_DYNAMIC_BEGIN_ASYNC(std::string("s")); });
  on_another_thread([] { RECFN_DYNAMIC_BEGIN_ASYNC(std::string("t")).end(); });
  EXPECT_FALSE(handle.drain(std::chrono::seconds(0)));
  scope.end();
  EXPECT_TRUE(handle.drain(std::chrono::seconds(0)));
  EXPECT_EQ(log.take(), "+s +t -t -s");
}

TEST(Guard, InstantsAndCountersReachOnlyThoseWhoAsk) {
  Log log;
  int evaluations = 0;
  const auto events = [&] {
    RECFN_INSTANT("i", "k", 5);
    RECFN_COUNTER("c", ++evaluations);
  };
  const auto plain = recfn::add_global_observer(log.observer());
  events();
  events();
  EXPECT_EQ(evaluations, 0);
  const auto instants = recfn::add_global_observer(log.observer().needs_instants());
  const auto counters = recfn::add_global_observer(showing_values(log).needs_counters());
  events();
  EXPECT_EQ(log.take(), "+i -i in:value=1; out:");
}

TEST(Guard, IsPlainOnlyWithNothingButASite) {
  Log log;
  const auto tell = [&](const Call& call) { log.add(call.is_plain() ? "y" : "n"); };
  const auto handle = recfn::add_global_observer(
      Observer(tell, tell).needs_inputs().needs_outputs().needs_instants());
  leaf();
  RECFN_BEGIN("s", "k", 1).end();
  RECFN_BEGIN("s").output("k", 1);
  RECFN_DYNAMIC_BEGIN("s").end();
  RECFN_BEGIN_ASYNC("s").end();
  RECFN_INSTANT("s");
  leaf();
  EXPECT_EQ(log.take(), "y y n y y n n n n n n n y y");
}

TEST(Guard, KeepsErrnoWhenItDestroysTheStateOfARemovedObserver) {
  struct Clobber {
    ~Clobber() { errno = EINVAL; }
  };
  auto handle = recfn::add_global_observer(Observer([](const Call&) { return Clobber(); }));
  recfn::RecordFunction open = RECFN_BEGIN("open");
  handle.remove();
  errno = ENOENT;
  open.end();
  EXPECT_EQ(errno, ENOENT);
}

TEST(Guard, KeepsErrno) {
  const auto clobber = [](const Call&) { errno = EINVAL; };
  for (const bool crowded : {false, true}) {
    const auto bystander = add_bystander(crowded);
    const auto handle = recfn::add_global_observer(Observer(clobber, clobber));
    for (int round = 0; round < 2; ++round) {
      errno = ENOENT;
      leaf();
      EXPECT_EQ(errno, ENOENT);
    }
  }
}

}  // namespace
}  // namespace core_test
