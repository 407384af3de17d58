// Limits, exceptions and misuse. Each is reported once in a process, and each test has its own.
#include <gtest/gtest.h>

#include <recfn/runtime_site.hpp>

#include <memory>
#include <stdexcept>

#include "core/watch.hpp"

namespace core_test {
namespace {

TEST(Failure, AStartThatThrewGetsNoEndAndIsReportedOnce) {
  for (const bool crowded : {false, true}) {
    Reports reports;
    Log log;
    const auto before = recfn::diagnostics().callback_exceptions;
    auto thrower = recfn::add_global_observer(
        Observer([](const Call&) -> int { throw std::runtime_error("out of ink"); },
                 [&](const Call&, int) { log.add("end"); }));
    const auto other = crowded ? recfn::add_global_observer(log.observer()) : ObserverHandle();
    leaf();
    leaf();
    EXPECT_EQ(log.take(), crowded ? "+leaf -leaf +leaf -leaf" : "");
    EXPECT_EQ(recfn::diagnostics().callback_exceptions - before, 2U);
    ASSERT_EQ(reports.lines.size(), 1U);
    EXPECT_TRUE(contains(reports.lines[0], "start of 'leaf'")) << reports.lines[0];
    EXPECT_TRUE(contains(reports.lines[0], "out of ink"));
    EXPECT_TRUE(thrower.drain(std::chrono::seconds(0)));
  }
}

TEST(Failure, AnEndThatThrowsLosesNeitherItsStateNorOtherEnds) {
  for (const bool crowded : {false, true}) {
    Reports reports;
    Log log;
    const auto state = std::make_shared<int>();
    const auto other = crowded ? recfn::add_global_observer(log.observer()) : ObserverHandle();
    const auto thrower = recfn::add_global_observer(
        Observer([&](const Call&) { return std::shared_ptr<int>(state); },
                 [](const Call&, const auto&) { throw 7; }));
    leaf();
    // Also while the host's own exception unwinds.
    const auto fail = [] {
      RECFN_SCOPE("leaf");
      throw std::logic_error("the host's");
    };
    EXPECT_THROW(fail(), std::logic_error);
    EXPECT_EQ(log.take(), crowded ? "+leaf -leaf +leaf -leaf" : "");
    EXPECT_EQ(state.use_count(), 1);
    EXPECT_EQ(reports.lines.size(), 1U);
  }
}

TEST(Failure, TheDefaultHandlerWritesOneLine) {
  testing::internal::CaptureStderr();
  recfn::report_error("two\nlines");
  recfn::set_error_handler([](std::string_view) { throw 7; });
  recfn::report_error("fallback");
  recfn::set_error_handler(nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "recfn: two lines\nrecfn: fallback\n");
}

TEST(Failure, ALimitOnObserversNamesItselfAndHarmsNone) {
  long starts = 0;
  std::vector<ObserverHandle> handles;
  while (handles.size() < recfn::limits::global_observers + recfn::limits::thread_observers) {
    handles.push_back(handles.size() < recfn::limits::global_observers
                          ? recfn::add_global_observer(counting(starts))
                          : recfn::add_thread_observer(counting(starts)));
  }
  std::error_code error;
  EXPECT_FALSE(recfn::add_global_observer(counting(starts), error));
  EXPECT_EQ(error, recfn::Errc::too_many_global_observers);
  EXPECT_FALSE(recfn::add_thread_observer(counting(starts), error));
  EXPECT_EQ(error, recfn::Errc::too_many_thread_observers);
  EXPECT_TRUE(contains(message_of<std::system_error>([] { add_bystander(true).release(); }),
                       "32 global observers"));
  leaf();
  EXPECT_EQ(starts, 48);

  handles.front().remove();
  handles.back().remove();
  EXPECT_TRUE(recfn::add_global_observer(counting(starts), error));
  EXPECT_TRUE(recfn::add_thread_observer(counting(starts), error));
  EXPECT_FALSE(error);
}

TEST(Failure, AFullContextOnAFullThreadReachesEveryObserver) {
  Reports reports;
  long starts = 0;
  std::vector<ObserverHandle> handles;
  const auto fill_thread = [&] {
    for (std::size_t i = 0; i < recfn::limits::thread_observers; ++i) {
      handles.push_back(recfn::add_thread_observer(counting(starts)));
    }
  };
  while (handles.size() < recfn::limits::global_observers) {
    handles.push_back(recfn::add_global_observer(counting(starts)));
  }
  fill_thread();
  on_another_thread(recfn::with_context([&] {
    fill_thread();
    leaf();
    recfn::Context::current();
  }));
  EXPECT_EQ(starts, 64);
  EXPECT_EQ(recfn::diagnostics().lost_contexts, 1U);
}

TEST(Failure, ScopesBeyondTheDepthLimitAreCounted) {
  Reports reports;
  long ends = 0;
  const auto handle = recfn::add_global_observer(Observer(nullptr, [&](const Call&) { ++ends; }));
  std::vector<std::unique_ptr<recfn::RecordFunction>> open(recfn::limits::depth + 5);
  for (auto& guard : open) guard = std::make_unique<recfn::RecordFunction>(RECFN_BEGIN("s"));
  while (!open.empty()) open.pop_back();
  EXPECT_EQ(ends, static_cast<long>(recfn::limits::depth));
  EXPECT_EQ(recfn::diagnostics().lost_scopes, 5U);
  ASSERT_EQ(reports.lines.size(), 1U);
  EXPECT_TRUE(contains(reports.lines[0], std::to_string(recfn::limits::depth)));
}

TEST(Failure, SitesBeyondTheLimitAreCountedAndEqualOnesShareAnId) {
  Reports reports;
  long starts = 0;
  const auto handle = recfn::add_global_observer(counting(starts).names("s"));
  const auto visit = [](std::size_t line) {
    recfn::RuntimeSite("s", "c", "file", static_cast<std::uint32_t>(line)).begin().end();
  };
  for (std::size_t line = 0; line < recfn::limits::sites + 2; ++line) visit(line);
  visit(0);
  EXPECT_EQ(starts, static_cast<long>(recfn::limits::sites));
  EXPECT_EQ(recfn::diagnostics().lost_scopes, 3U);
  EXPECT_EQ(reports.lines.size(), 1U);
}

TEST(Failure, OutputsBeyondTheLimitsAreCutAndCounted) {
  Reports reports;
  std::vector<std::size_t> sizes;
  const auto end = [&](const Call& call) {
    const recfn::Value last = call.outputs()[call.outputs().size() - 1].value;
    sizes.push_back(call.outputs().size());
    sizes.push_back(last.as_string().size() + last.as_list().size());
  };
  const auto handle = recfn::add_global_observer(Observer(nullptr, end).needs_outputs());
  {
    recfn::RecordFunction many = RECFN_BEGIN("many");
    for (int i = 0; i < 17; ++i) many.output("k", i);
  }
  RECFN_BEGIN("long").output("k", std::string(5000, 'x'));
  RECFN_BEGIN("wide").output("k", std::vector<int>(5000));
  EXPECT_EQ(sizes, (std::vector<std::size_t>{16, 0, 1, 2047, 1, 255}));
  EXPECT_EQ(recfn::diagnostics().truncated_outputs, 3U);
}

TEST(Failure, APlainGuardEndedElsewhereLosesOnlyItsEnd) {
  Reports reports;
  const auto state = std::make_shared<int>();
  std::uint32_t deepest = 0;
  long ends = 0;
  auto handle = recfn::add_global_observer(Observer(
      [&](const Call& call) {
        deepest = std::max(deepest, call.depth());
        return std::shared_ptr<int>(state);
      },
      [&](const Call&, const auto&) { ++ends; }));
  for (int i = 0; i < 100; ++i) {
    recfn::RecordFunction mine = RECFN_BEGIN("mine");
    on_another_thread([&] { mine.end(); });
    std::unique_ptr<recfn::RecordFunction> theirs;
    on_another_thread(
        [&] { theirs = std::make_unique<recfn::RecordFunction>(RECFN_BEGIN("theirs")); });
    on_another_thread(leaf);
  }
  EXPECT_EQ(ends, 100);
  EXPECT_LT(deepest, 20U);
  EXPECT_EQ(state.use_count(), 1);
  EXPECT_EQ(recfn::diagnostics().misplaced_ends, 200U);
  EXPECT_EQ(reports.lines.size(), 1U);
  EXPECT_TRUE(handle.drain(std::chrono::seconds(0)));
}

TEST(Failure, CallbacksThatEndGuardsNestOnlySoFar) {
  Reports reports;
  std::vector<recfn::AsyncRecordFunction> chain(6);
  std::size_t ended = 0;
  const auto handle =
      recfn::add_global_observer(Observer(nullptr, [&](const Call&) { chain[++ended % 6].end(); }));
  for (auto& link : chain) link = RECFN_BEGIN_ASYNC("link");
  chain[0].end();
  EXPECT_EQ(ended, 4U);
  EXPECT_EQ(recfn::diagnostics().lost_scopes, 1U);
}

}  // namespace
}  // namespace core_test
