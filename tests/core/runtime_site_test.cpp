// Guards from C, and sites that are made at run time.
#include <gtest/gtest.h>

#include <recfn/runtime_site.hpp>

#include <optional>
#include <stdexcept>

#include "core/watch.hpp"

extern "C" int c_evaluations;
extern "C" void c_every_form();

namespace core_test {
namespace {

std::string values_as_text(recfn::Arguments values) {
  std::string text;
  for (const auto& [key, value] : values) {
    text += "," + std::string(key) + "=";
    text += value.type() == recfn::ValueType::string ? std::string(value.as_string())
                                                     : std::to_string(value.as_int());
  }
  return text;
}

Observer describing(Log& log) {
  const auto start = [&log](const Call& call) {
    log.add("+" + std::string(call.category()) + "/" + std::string(call.name()) + ":" +
            "saic"[static_cast<int>(call.kind())] + values_as_text(call.inputs()));
  };
  const auto end = [&log](const Call& call) {
    log.add("-" + std::string(call.name()) + values_as_text(call.outputs()));
  };
  return Observer(start, end).needs_inputs().needs_outputs().needs_instants().needs_counters();
}

TEST(CGuards, ReachObserversLikeAnyOther) {
  Log log;
  const auto handle = recfn::add_global_observer(describing(log));
  c_every_form();
  EXPECT_EQ(log.take(),
            "+default/parse:s +db/query:s -query +io/read:s,path=a.txt,try=1 -read,share=1 "
            "+io/fetch:a +default/made:s -fetch -made +cache/miss:i -miss "
            "+queue/length:c,value=3 -length -parse");
}

TEST(CGuards, KnowTheirPlacesAndEvaluateNothingThatIsNotWanted) {
  c_every_form();
  std::vector<recfn::Location> places;
  const auto handle = recfn::add_global_observer(
      Observer([&](const Call& call) { places.push_back(call.location()); }));
  c_every_form();
  EXPECT_EQ(c_evaluations, 0);
  ASSERT_EQ(places.size(), 5U);
  EXPECT_EQ(places[0].function, "c_every_form");
  EXPECT_TRUE(contains(std::string(places[0].file), "c_guards.c"));
  EXPECT_EQ(places[4].file, "script.lua");
  EXPECT_EQ(places[4].line, 12U);
}

TEST(RuntimeSite, GivesEveryKindOfCall) {
  Log log;
  const auto handle = recfn::add_global_observer(describing(log));
  const recfn::RuntimeSite site(std::string("matmul"), std::string("ops"));
  const recfn::Argument rows{"rows", 3};
  const auto inputs = [&] { return recfn::Arguments(&rows, 1); };
  site.begin().output("n", 1);
  site.begin(inputs).end();
  site.begin_async(inputs).end();
  site.instant();
  site.count(7);
  EXPECT_EQ(log.take(),
            "+ops/matmul:s -matmul,n=1 +ops/matmul:s,rows=3 -matmul +ops/matmul:a,rows=3 -matmul "
            "+ops/matmul:i -matmul +ops/matmul:c,value=7 -matmul");
}

TEST(RuntimeSite, MayLeaveTheNameToEachCall) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer().exclude("b"));
  const recfn::RuntimeSite site(recfn::RuntimeSite::DynamicName{});
  for (const char* name : {"a", "b", "c"}) site.begin(nullptr, name).end();
  EXPECT_EQ(log.take(), "+a -a +c -c");
}

TEST(RuntimeSite, GetsInputsOnlyIfWantedAndPassesOnTheirException) {
  Log log;
  const recfn::RuntimeSite site("load");
  const auto failing = []() -> recfn::Arguments { throw std::runtime_error("no inputs"); };
  auto handle = recfn::add_global_observer(log.observer());
  site.begin(failing).end();
  handle = recfn::add_global_observer(log.observer().needs_inputs());
  EXPECT_THROW(site.begin(failing).end(), std::runtime_error);
  leaf();
  EXPECT_EQ(log.take(), "+load -load +leaf -leaf");
}

TEST(RuntimeSite, MayGoBeforeItsScopeEnds) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  std::optional<recfn::RuntimeSite> site(std::string(100, 'x'));
  recfn::RecordFunction scope = site->begin();
  site.reset();
  scope.end();
  EXPECT_EQ(log.take(), "+" + std::string(100, 'x') + " -" + std::string(100, 'x'));
}

TEST(Names, ALiteralIsKeptWhateverItSpellsAndDynamicOnesOfAnyLengthAreCopiedWhole) {
  Log log;
  const auto handle = recfn::add_global_observer(log.observer());
  RECFN_BEGIN("operator()").end();
  { RECFN_SCOPE("operator()"); }
  EXPECT_EQ(log.take(), "+operator() -operator() +operator() -operator()");
  for (std::string name; name.size() <= recfn::limits::dynamic_name_bytes;
       name += static_cast<char>('a' + name.size() % 26)) {
    RECFN_DYNAMIC_BEGIN(name).end();
    ASSERT_EQ(log.take(), std::string("+").append(name).append(" -").append(name));
  }
}

}  // namespace
}  // namespace core_test
