// A site that no observer wants does not call the library, and wakes as soon as one may.
#include <gtest/gtest.h>
#include <recfn/recfn.h>

#include <memory>
#include <random>

#include "core/watch.hpp"

namespace core_test {
namespace {

class WatchedSite {
 public:
  explicit WatchedSite(const char* name, const char* category = nullptr)
      : site_(recfn_make_site(name, category, __FILE__, 1), recfn_free_site) {}

  void call() const {
    RECFN_C_BEGIN_AT(scope, site_.get());
    RECFN_C_END(scope);
  }
  bool is_muted() const { return recfn_epoch() <= site_->muted_in; }
  bool is_muted_by_a_call() const {
    call();
    return is_muted();
  }

 private:
  std::unique_ptr<recfn_site, void (*)(recfn_site*)> site_;
};

TEST(Muting, EachKindOfFilterMutesWhatItLeavesOut) {
  const WatchedSite wanted("parse", "io");
  const WatchedSite unwanted("tick", "timer");
  long starts = 0;
  for (const Observer& observer :
       {counting(starts).names("parse"), counting(starts).categories("io"),
        counting(starts).exclude("t*"), counting(starts).exclude_categories({"db", "timer"}),
        counting(starts).names("*").exclude("tick")}) {
    const auto handle = recfn::add_global_observer(observer);
    starts = 0;
    EXPECT_TRUE(unwanted.is_muted_by_a_call());
    EXPECT_FALSE(wanted.is_muted_by_a_call());
    EXPECT_EQ(starts, 1);
  }
}

TEST(Muting, ASiteWakesForAnObserverThatIsAddedOrEnabled) {
  const WatchedSite site("tick");
  long starts = 0;
  const auto filtering = recfn::add_global_observer(Observer(nullptr).exclude("tick"));
  ASSERT_TRUE(site.is_muted_by_a_call());
  auto handle = recfn::add_global_observer(counting(starts));
  EXPECT_FALSE(site.is_muted_by_a_call());
  handle.disable();
  EXPECT_TRUE(site.is_muted_by_a_call());
  handle.enable();
  EXPECT_FALSE(site.is_muted_by_a_call());
  EXPECT_EQ(starts, 2);
}

TEST(Muting, ARateOfZeroMutesAndAnyOtherWakes) {
  const WatchedSite site("tick");
  std::uint32_t id = 0;
  long starts = 0;
  const auto start = [&](const Call& call) {
    if (call.name() != "tick") return call.set_site_rate(id, 1);
    ++starts;
    call.set_site_rate(id = call.site_id(), 0);
  };
  auto handle = recfn::add_global_observer(Observer(start).sampling_sites());
  site.call();
  EXPECT_TRUE(site.is_muted_by_a_call());
  leaf();
  site.call();
  EXPECT_EQ(starts, 2);
  EXPECT_TRUE(site.is_muted_by_a_call());
  handle.set_site_rate(id, 1e-9);
  EXPECT_FALSE(site.is_muted_by_a_call());
}

TEST(Muting, AnotherThreadsObserverKeepsAwakeOnlyWhatItWants) {
  const WatchedSite wanted("parse");
  const WatchedSite unwanted("tick");
  long starts = 0;
  const auto global = recfn::add_global_observer(Observer(nullptr).names("neither"));
  const auto own = recfn::add_thread_observer(counting(starts).names("parse"));
  on_another_thread([&] {
    EXPECT_FALSE(wanted.is_muted_by_a_call());
    EXPECT_TRUE(unwanted.is_muted_by_a_call());
  });
  wanted.call();
  EXPECT_EQ(starts, 1);
}

TEST(Muting, AThreadThatIsTurnedOffMutesNothing) {
  const WatchedSite site("tick");
  const auto handle = recfn::add_global_observer(Observer(nullptr));
  const recfn::EnabledGuard off(false);
  EXPECT_FALSE(site.is_muted_by_a_call());
}

TEST(Muting, AnyScopeMayBeTheRootOfASampledTree) {
  const WatchedSite site("tick");
  const auto handle =
      recfn::add_global_observer(Observer(nullptr).sampling_roots(0.5).exclude("tick"));
  for (int i = 0; i < 20; ++i) EXPECT_FALSE(site.is_muted_by_a_call());
}

TEST(Muting, AScopeThatIsOpenStillGetsItsEnd) {
  Log log;
  std::uint32_t id = 0;
  const auto finder = recfn::add_global_observer(Observer([&](const Call& call) {
                                                   call.set_site_rate(id = call.site_id(), 0);
                                                 }).sampling_sites());
  auto handle = recfn::add_global_observer(log.observer().sampling_sites());
  const auto begin = [] { return RECFN_BEGIN("tick"); };
  recfn::RecordFunction open = begin();
  handle.set_site_rate(id, 0);
  begin().end();
  begin().end();
  open.end();
  EXPECT_EQ(log.take(), "+tick -tick");
}

TEST(Exclude, AppliesToEachDynamicNameAndNotToTheScopesInside) {
  Log log;
  const auto some = recfn::add_global_observer(log.observer().exclude("skip*"));
  const auto all = recfn::add_global_observer(log.observer("all"));
  for (const char* name : {"skip me", "take me"}) {
    RECFN_DYNAMIC_SCOPE(name);
    leaf();
  }
  EXPECT_EQ(log.take(),
            "all+skip me +leaf all+leaf all-leaf -leaf all-skip me "
            "+take me all+take me +leaf all+leaf all-leaf -leaf all-take me -take me");
}

// Each observer must see exactly the calls that it wants, and a site be muted exactly if none does.
TEST(Muting, AgreesWithAModelUnderRandomChanges) {
  struct Modelled {
    ObserverHandle handle;
    bool enabled = false;
    bool filtered[4] = {};
    bool wants[4] = {};
    long starts = 0;
  };
  const char* const names[] = {"a", "b", "c", "d"};
  const WatchedSite sites[] = {WatchedSite("a"), WatchedSite("b"), WatchedSite("c"),
                               WatchedSite("d")};
  std::vector<std::uint32_t> ids;
  {
    const auto handle = recfn::add_global_observer(
        Observer([&](const Call& call) { ids.push_back(call.site_id()); }));
    for (const WatchedSite& site : sites) site.call();
  }
  std::mt19937 random(1);
  Modelled observers[3];
  for (int step = 0; step < 20'000; ++step) {
    Modelled& one = observers[random() % 3];
    const std::size_t site = random() % 4;
    const auto roll = random() % 16;
    if (roll == 0) {
      std::vector<std::string> excluded;
      for (std::size_t i = 0; i < 4; ++i) {
        one.wants[i] = !(one.filtered[i] = random() % 2 == 0);
        if (one.filtered[i]) excluded.emplace_back(names[i]);
      }
      const Observer observer = counting(one.starts).exclude(excluded).sampling_sites();
      one.handle = random() % 2 == 0 ? recfn::add_global_observer(observer)
                                     : recfn::add_thread_observer(observer);
      one.enabled = true;
    } else if (roll == 1 && one.handle) {
      (one.enabled = !one.enabled) ? one.handle.enable() : one.handle.disable();
    } else if (roll < 5) {
      const bool on = random() % 2 == 0;
      one.handle.set_site_rate(ids[site], on ? 1 : 0);
      one.wants[site] = on && !one.filtered[site];
    } else {
      const bool muted = sites[site].is_muted_by_a_call();
      bool wanted = false;
      for (Modelled& each : observers) {
        ASSERT_EQ(std::exchange(each.starts, 0), each.enabled && each.wants[site] ? 1 : 0) << step;
        wanted = wanted || (each.enabled && each.wants[site]);
      }
      ASSERT_EQ(muted, !wanted) << step;
    }
  }
}

}  // namespace
}  // namespace core_test
