#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>

#include "core/sampler.hpp"
#include "core/watch.hpp"

namespace core_test {
namespace {

// Within 4.5 standard deviations of a binomial's mean. The seeds are fixed, so this never flakes.
void expect_binomial(double count, double trials, double rate) {
  EXPECT_NEAR(count, trials * rate, 4.5 * std::sqrt(trials * rate * (1 - rate))) << "rate " << rate;
}

void run_leaves(long count) {
  for (long i = 0; i < count; ++i) leaf();
}

TEST(Sampling, SkipsAreGeometric) {
  std::uint64_t random = 1;
  const recfn::detail::SkipDistribution skip(0.25);
  std::map<std::uint64_t, double> counts;
  for (int i = 0; i < 100'000; ++i) ++counts[skip(random)];
  for (int k = 0; k < 8; ++k) expect_binomial(counts[k], 100'000, 0.25 * std::pow(0.75, k));
}

TEST(Sampling, SkipsOfATinyRateDoNotOverflow) {
  std::uint64_t random = 1;
  double sum = 0;
  for (int i = 0; i < 10'000; ++i) {
    sum += static_cast<double>(recfn::detail::SkipDistribution(1e-17)(random));
  }
  EXPECT_NEAR(sum / 10'000, 1e17, 5e15);
  EXPECT_EQ(recfn::detail::SkipDistribution(5e-324)(random), recfn::detail::never);
}

TEST(Sampling, EachOfSeveralObserversGetsItsOwnRate) {
  const double rates[] = {0, 1e-17, 2e-5, 1e-3, 0.3, 0.999, 1};
  // Every prefix, so that the nearest countdown is sometimes longer than a ticket can hold.
  for (std::size_t used = 1; used <= std::size(rates); ++used) {
    const long calls = used <= 4 ? 5'000'000 : 50'000;
    long counts[std::size(rates)] = {};
    std::vector<ObserverHandle> handles;
    for (std::size_t i = 0; i < used; ++i) {
      handles.push_back(recfn::add_global_observer(counting(counts[i]).sampling(rates[i])));
    }
    recfn::seed_sampling(used);
    run_leaves(calls);
    for (std::size_t i = 0; i < used; ++i) {
      expect_binomial(static_cast<double>(counts[i]), static_cast<double>(calls), rates[i]);
    }
  }
}

TEST(Sampling, StartsAndEndsArePairedAndWeighted) {
  int open = 0;
  int ends = 0;
  const auto start = [&](const Call& call) {
    EXPECT_EQ(call.weight(), 4);
    EXPECT_FALSE(call.is_plain());
    EXPECT_EQ(open++, 0);
  };
  const auto end = [&](const Call& call) {
    EXPECT_EQ(call.weight(), 4);
    EXPECT_EQ(open--, 1);
    ++ends;
  };
  const auto handle = recfn::add_global_observer(Observer(start, end).sampling(0.25));
  recfn::seed_sampling(1);
  run_leaves(4000);
  expect_binomial(ends, 4000, 0.25);
}

TEST(Sampling, ShortLivedThreadsGetTheirShareWithoutASeed) {
  long samples = 0;
  std::map<int, int> patterns;
  long too_rare = 0;
  const auto handle = recfn::add_global_observer(counting(samples).sampling(0.1));
  const auto tiny = recfn::add_global_observer(counting(too_rare).sampling(1e-17));
  const auto zero = recfn::add_global_observer(counting(too_rare).sampling(0));
  for (int thread = 0; thread < 500; ++thread) {
    int pattern = 0;
    on_another_thread([&] {
      for (int i = 0; i < 10; ++i) {
        const long before = samples;
        leaf();
        pattern = 2 * pattern + (samples > before ? 1 : 0);
      }
    });
    ++patterns[pattern];
  }
  // Unseeded on purpose, hence eight standard deviations.
  EXPECT_NEAR(static_cast<double>(samples), 500, 170);
  EXPECT_GT(patterns.size(), 20U);
  EXPECT_EQ(too_rare, 0);
}

TEST(Sampling, StaysUnbiasedWhenACallbackHoldsGuards) {
  double calls = 0;
  const auto start = [&](const Call& call) {
    calls += call.weight();
    const recfn::AsyncRecordFunction unobserved = RECFN_BEGIN_ASYNC("inside");
    leaf();
  };
  const auto handle = recfn::add_global_observer(Observer(start).sampling(0.5));
  recfn::seed_sampling(1);
  for (int i = 0; i < 100'000; ++i) leaf();
  EXPECT_NEAR(calls, 100'000, 1500);
}

TEST(Sampling, ASeedRepeatsTheDraws) {
  const auto picks = [](std::uint64_t seed) {
    std::vector<int> picked;
    int i = 0;
    const auto handle =
        recfn::add_global_observer(Observer([&](const Call&) { picked.push_back(i); })
                                       .sampling(0.5)
                                       .sampling_roots(0.5)
                                       .sampling_sites(0.5));
    recfn::seed_sampling(seed);
    for (; i < 500; ++i) leaf();
    return picked;
  };
  EXPECT_EQ(picks(0), picks(0));
  EXPECT_NE(picks(0), picks(1));
}

TEST(Sampling, InputsAreEvaluatedOnlyOnTheSampledCalls) {
  long all = 0;
  long sampled = 0;
  long evaluations = 0;
  const auto always = recfn::add_global_observer(counting(all));
  const auto rarely = recfn::add_global_observer(counting(sampled).sampling(0.01).needs_inputs());
  recfn::seed_sampling(1);
  for (int i = 0; i < 20'000; ++i) RECFN_BEGIN("s", "n", ++evaluations).end();
  EXPECT_EQ(all, 20'000);
  EXPECT_EQ(evaluations, sampled);
  expect_binomial(static_cast<double>(sampled), 20'000, 0.01);
}

// Whatever uses up, voids or ignores a draw between the calls must leave their rate as it is.
template <class Between>
void expect_unbiased_beside(Between between) {
  for (const bool by_site : {false, true}) {
    double samples = 0;
    Observer observer([&](const Call& call) {
      if (call.name() != "counted") return;
      ++samples;
      run_leaves(30);
    });
    const auto handle =
        recfn::add_global_observer(by_site ? observer.sampling_sites(0.1) : observer.sampling(0.1));
    recfn::seed_sampling(1);
    for (int i = 0; i < 20'000; ++i) {
      RECFN_BEGIN("counted").end();
      between();
    }
    expect_binomial(samples, 20'000, 0.1);
  }
}

TEST(Sampling, StaysUnbiasedBesideEverythingElse) {
  expect_unbiased_beside(leaf);
  expect_unbiased_beside([] {
    const recfn::EnabledGuard off(false);
    leaf();
  });
  expect_unbiased_beside([] { add_bystander(true).remove(); });
  // A site gets a threshold only if some observer wants its kind.
  const auto counter = [] { RECFN_COUNTER("unwanted", 1); };
  {
    const auto enrol = recfn::add_global_observer(Observer(nullptr).needs_counters());
    counter();
  }
  expect_unbiased_beside(counter);
}

TEST(Sampling, StaysUnbiasedBesideGuardsThatEndElsewhere) {
  const Reports reports;
  long samples = 0;
  const auto handle = recfn::add_global_observer(counting(samples).sampling(0.5));
  recfn::seed_sampling(1);
  for (int i = 0; i < 2000; ++i) {
    recfn::RecordFunction misplaced = RECFN_BEGIN("misplaced");
    on_another_thread([&] { misplaced.end(); });
  }
  expect_binomial(static_cast<double>(samples), 2000, 0.5);
}

TEST(Sampling, ABadRateIsRefusedByValue) {
  const std::pair<double, const char*> cases[] = {{-0.5, "-0.5"},
                                                  {1.0000001, "1.0000001"},
                                                  {std::numeric_limits<double>::quiet_NaN(), "nan"},
                                                  {std::numeric_limits<double>::infinity(), "inf"}};
  for (const auto& each : cases) {
    for (const auto setter :
         {&Observer::sampling, &Observer::sampling_roots, &Observer::sampling_sites}) {
      const std::string message =
          message_of<std::invalid_argument>([&] { (Observer(nullptr).*setter)(each.first); });
      EXPECT_TRUE(contains(message, std::string("not ") + each.second)) << message;
    }
  }
}

TEST(SiteSampling, AnObserverChangesTheRateOfOneSite) {
  for (const bool crowded : {false, true}) {
    const auto bystander = add_bystander(crowded);
    std::map<std::string, double> weights;
    std::uint32_t hot_site = 0;
    double hot_samples = 0;
    const auto start = [&](const Call& call) {
      weights[std::string(call.name())] += call.weight();
      if (call.name() != "leaf") return;
      ++hot_samples;
      call.set_site_rate(hot_site = call.site_id(), 0.01);
    };
    auto handle = recfn::add_global_observer(Observer(start).sampling_sites());
    recfn::seed_sampling(1);
    for (int i = 0; i < 100; ++i) {
      RECFN_SCOPE("rare");
      run_leaves(1000);
    }
    EXPECT_EQ(weights["rare"], 100);
    expect_binomial(hot_samples, 100'000, 0.01);
    EXPECT_NEAR(weights["leaf"], 1 + (hot_samples - 1) * 100, 1e-3);

    const double before = hot_samples;
    handle.set_site_rate(hot_site, 0);
    run_leaves(1000);
    EXPECT_EQ(hot_samples, before);
    handle.set_site_rate(hot_site, 1);
    leaf();
    EXPECT_EQ(hot_samples, before + 1);
  }
}

// The next scope gets the sample's frame, however the sample ended.
TEST(SiteSampling, AWeightLastsFromAStartToItsEndAndNoLonger) {
  enum Ending { plainly, with_output, out_of_order, after_a_change, in_a_throw };
  for (const Ending ending : {plainly, with_output, out_of_order, after_a_change, in_a_throw}) {
    const Reports reports;
    long ends = 0;
    const auto check = [](const Call& call) {
      const bool sample = call.name() == "sample";
      EXPECT_EQ(call.weight(), sample ? 4 : 1);
      EXPECT_EQ(call.is_plain(), !sample);
    };
    const auto end = [&](const Call& call) {
      if (call.name() != "sample") return;
      ++ends;
      check(call);
      EXPECT_EQ(call.outputs().size(), ending == with_output ? 1U : 0U);
      if (ending == in_a_throw) throw std::runtime_error("from an end");
    };
    bool warm = false;
    const auto start = [&](const Call& call) {
      if (warm) return check(call);
      call.set_site_rate(call.site_id(), 1);
    };
    const auto handle =
        recfn::add_global_observer(Observer(start, end).sampling_sites(0.25).needs_outputs());
    recfn::seed_sampling(1);
    const auto begin_exact = [] { return RECFN_BEGIN("exact"); };
    for (int i = 0; i < 100; ++i) begin_exact().end();
    warm = true;
    for (int i = 0; i < 1000; ++i) {
      begin_exact().end();
      recfn::RecordFunction sample = RECFN_BEGIN("sample");
      if (ending == with_output) sample.output("n", 1);
      if (ending == after_a_change) add_bystander(true).remove();
      recfn::RecordFunction inner =
          ending == out_of_order ? begin_exact() : recfn::RecordFunction();
      sample.end();
    }
    expect_binomial(static_cast<double>(ends), 1000, 0.25);
  }
}

TEST(SiteSampling, ARateDoesNotOverrideAFilterAndNeedsAValidSite) {
  std::uint32_t site = 0;
  long filtered = 0;
  auto plain =
      recfn::add_global_observer(Observer([&](const Call& call) { site = call.site_id(); }));
  auto handle = recfn::add_global_observer(counting(filtered).sampling_sites().names("other"));
  leaf();
  handle.set_site_rate(site, 1);
  leaf();
  EXPECT_EQ(filtered, 0);
  EXPECT_THROW(plain.set_site_rate(site, 1), std::invalid_argument);
  EXPECT_THROW(handle.set_site_rate(site, 2), std::invalid_argument);
  EXPECT_THROW(handle.set_site_rate(UINT32_MAX, 1), std::invalid_argument);
}

TEST(RootSampling, KeepsOrSkipsWholeTreesWithTheirTasks) {
  for (const bool crowded : {false, true}) {
    const auto bystander = add_bystander(crowded);
    long seen = 0;
    const auto start = [&](const Call& call) {
      EXPECT_EQ(call.weight(), 4);
      ++seen;
    };
    const auto handle =
        recfn::add_global_observer(Observer(start).sampling_roots(0.25).needs_instants());
    recfn::seed_sampling(1);
    double kept = 0;
    for (int request = 0; request < 400; ++request) {
      seen = 0;
      recfn::Context context;
      {
        RECFN_DYNAMIC_SCOPE("request", "k", 1);
        run_leaves(3);
        RECFN_INSTANT("instant");
        RECFN_BEGIN_ASYNC("async").end();
        context = recfn::Context::current();
      }
      const auto task = [&] {
        const recfn::ContextGuard use(context);
        run_leaves(2);
      };
      task();
      if (request % 4 == 0) on_another_thread(task);
      if (seen > 0) {
        EXPECT_EQ(seen, request % 4 == 0 ? 10 : 8);
        ++kept;
      }
    }
    expect_binomial(kept, 400, 0.25);
  }
}

TEST(RootSampling, AnEmptyContextStartsNewTreesInsideALongScope) {
  long kept = 0;
  const auto handle = recfn::add_global_observer(counting(kept).sampling_roots(0.1).names("leaf"));
  recfn::seed_sampling(1);
  for (int loop = 0; loop < 20; ++loop) {
    RECFN_SCOPE("event loop");
    const recfn::ContextGuard fresh{recfn::Context()};
    run_leaves(200);
  }
  expect_binomial(static_cast<double>(kept), 4000, 0.1);
}

TEST(RootSampling, TheEndOfASkippedTreeDoesNotCutALaterCountdownShort) {
  long samples = 0;
  recfn::seed_sampling(1);
  for (int round = 0; round < 200; ++round) {
    auto handle = recfn::add_global_observer(Observer(nullptr).sampling_roots(0));
    recfn::RecordFunction root = RECFN_BEGIN("skipped");
    handle = recfn::add_global_observer(counting(samples).sampling(0.01));
    leaf();
    root.end();
    leaf();
  }
  expect_binomial(static_cast<double>(samples), 400, 0.01);
}

TEST(RootSampling, StaysUnbiasedWhenATreeEndsBeforeAScopeInsideIt) {
  for (const bool by_context : {false, true}) {
    long kept = 0;
    const auto handle =
        recfn::add_global_observer(counting(kept).sampling_roots(0.25).names({"leaf", "inner"}));
    recfn::seed_sampling(1);
    double leaves = 0;
    for (int request = 0; request < 2000; ++request) {
      recfn::RecordFunction root = RECFN_BEGIN("root");
      std::optional<recfn::ContextGuard> use;
      if (by_context) {
        const recfn::Context context = recfn::Context::current();
        root.end();
        use.emplace(context);
      }
      RECFN_SCOPE("inner");
      root.end();
      use.reset();
      kept = 0;
      leaf();
      leaves += static_cast<double>(kept);
    }
    expect_binomial(leaves, 2000, 0.25);
  }
}

TEST(RootSampling, AContextKeepsItsTreeWhenTheRootEndsUnderIt) {
  long seen = 0;
  const auto handle = recfn::add_global_observer(counting(seen).sampling_roots(0.5));
  recfn::seed_sampling(1);
  for (int request = 0; request < 50; ++request) {
    seen = 0;
    recfn::RecordFunction root = RECFN_BEGIN("root");
    const recfn::ContextGuard use(recfn::Context::current());
    RECFN_SCOPE("task");
    root.end();
    run_leaves(3);
    EXPECT_TRUE(seen == 0 || seen == 5) << seen;
  }
}

TEST(RootSampling, AnAsyncScopeCarriesItsTreeBeyondTheRoot) {
  double kept = 0;
  long seen = 0;
  const auto handle =
      recfn::add_global_observer(counting(seen).sampling_roots(0.25).names({"root", "leaf"}));
  recfn::seed_sampling(1);
  for (int request = 0; request < 400; ++request) {
    seen = 0;
    recfn::RecordFunction root = RECFN_BEGIN("root");
    const recfn::AsyncRecordFunction scopes[] = {
        RECFN_BEGIN_ASYNC("a"), RECFN_BEGIN_ASYNC("a", "k", 1), RECFN_DYNAMIC_BEGIN_ASYNC("a")};
    root.end();
    for (const recfn::AsyncRecordFunction& scope : scopes) {
      const recfn::ContextGuard use(recfn::Context::inside(scope));
      leaf();
    }
    ASSERT_TRUE(seen == 0 || seen == 4) << seen;
    if (seen > 0) ++kept;
  }
  expect_binomial(kept, 400, 0.25);
}

TEST(RootSampling, AnAsyncRootDecidesForTheWorkInsideIt) {
  long seen = 0;
  const auto handle = recfn::add_global_observer(counting(seen).sampling_roots(0.5));
  recfn::seed_sampling(1);
  std::map<long, double> outcomes;
  for (int request = 0; request < 200; ++request) {
    seen = 0;
    const recfn::AsyncRecordFunction root = RECFN_BEGIN_ASYNC("request");
    const recfn::ContextGuard use(recfn::Context::inside(root));
    run_leaves(4);
    ++outcomes[seen];
  }
  EXPECT_EQ(outcomes[0] + outcomes[5], 200);
  expect_binomial(outcomes[5], 200, 0.5);
}

}  // namespace
}  // namespace core_test
