// The core's side of PyTorch's operators, with a source that stands in for PyTorch.
#include <gtest/gtest.h>

#include <recfn/runtime_site.hpp>
#include <recfn/torch_ops.hpp>

#include <map>
#include <random>
#include <stdexcept>

#include "watch.hpp"

namespace core_test {
namespace {

recfn::TorchOpDemand last_demand;
void note_demand() noexcept { last_demand = recfn::torch_op_demand(); }

class TorchOps : public testing::Test {
 protected:
  void SetUp() override {
    recfn::seed_sampling(3);
    ASSERT_TRUE(recfn::set_torch_op_source(note_demand));
    note_demand();
  }
  void TearDown() override { recfn::set_torch_op_source(nullptr); }

  void run_operator() {
    if (!std::bernoulli_distribution(last_demand.rate)(random_)) return;
    recfn_frame* frame = site_.begin_torch_op(recfn::Kind::scope, last_demand.rate, nullptr);
    if (frame != nullptr) recfn_end(frame);
  }

  void run_operators_and_leaves(int count) {
    for (int i = 0; i < count; ++i) {
      run_operator();
      leaf();
    }
  }

 private:
  const recfn::RuntimeSite site_{"mm", "torch"};
  std::mt19937 random_{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

struct WeightsByName : std::map<std::string, double> {
  Observer observer() {
    return Observer(
        nullptr, [this](const Call& call) { (*this)[std::string(call.name())] += call.weight(); });
  }
};

TEST_F(TorchOps, OnlyObserversThatAskForThemGetThem) {
  Log log;
  const ObserverHandle plain = recfn::add_global_observer(log.observer("a"));
  const ObserverHandle asking = recfn::add_global_observer(log.observer("b").needs_torch_ops());
  const ObserverHandle filtered =
      recfn::add_global_observer(log.observer("c").needs_torch_ops().exclude("mm"));
  run_operators_and_leaves(1);
  EXPECT_EQ(log.take(), "b+mm b-mm a+leaf b+leaf c+leaf c-leaf b-leaf a-leaf");

  const recfn::EnabledGuard off(false);
  run_operator();
  EXPECT_EQ(log.take(), "");
}

TEST_F(TorchOps, TheSourceHearsOfEachChangeInDemand) {
  const auto empty = [] { return Observer(nullptr, nullptr); };
  const ObserverHandle uninterested = recfn::add_global_observer(empty().needs_inputs());
  EXPECT_EQ(last_demand.rate, 0);
  ObserverHandle rare = recfn::add_thread_observer(empty().needs_torch_ops().sampling(0.25));
  EXPECT_EQ(last_demand.rate, 0.25);
  EXPECT_FALSE(last_demand.inputs);

  ObserverHandle full = recfn::add_global_observer(empty().needs_torch_ops().needs_inputs());
  EXPECT_EQ(last_demand.rate, 1);
  EXPECT_TRUE(last_demand.inputs);
  full.set_torch_op_rate(0.5);
  EXPECT_EQ(last_demand.rate, 0.5);
  EXPECT_THROW(full.set_torch_op_rate(2), std::invalid_argument);
  full.disable();
  EXPECT_EQ(last_demand.rate, 0.25);
  EXPECT_FALSE(last_demand.inputs);

  recfn::set_enabled(false);
  EXPECT_EQ(last_demand.rate, 0);
  recfn::set_enabled(true);
  EXPECT_EQ(last_demand.rate, 0.25);
  rare.remove();
  EXPECT_EQ(last_demand.rate, 0);
}

TEST_F(TorchOps, ASecondSourceIsTurnedAway) {
  EXPECT_FALSE(recfn::set_torch_op_source([]() noexcept {}));
  EXPECT_TRUE(recfn::set_torch_op_source(note_demand));
  EXPECT_TRUE(recfn::has_had_torch_op_source());
}

TEST_F(TorchOps, EachObserversWeightsAddUpWhateverTheOthersAskFor) {
  WeightsByName weights[4];
  const ObserverHandle handles[] = {
      recfn::add_global_observer(weights[0].observer().needs_torch_ops().sampling(0.25)),
      recfn::add_global_observer(weights[1].observer().needs_torch_ops().sampling(0.05)),
      recfn::add_global_observer(
          weights[2].observer().needs_torch_ops().sampling(0.2).sampling_sites(0.5)),
      recfn::add_global_observer(
          weights[3].observer().needs_torch_ops().sampling(0.2).sampling_roots(0.5))};
  run_operators_and_leaves(100'000);
  for (WeightsByName& each : weights) {
    EXPECT_NEAR(each["mm"], 100'000, 6000);
    EXPECT_NEAR(each["leaf"], 100'000, 6000);
  }
}

TEST_F(TorchOps, TheWeightOfAnOperatorDoesNotPassToOtherScopes) {
  for (const bool with_ids : {false, true}) {
    WeightsByName weights;
    ObserverHandle handle = recfn::add_global_observer(weights.observer().needs_torch_ops());
    const ObserverHandle other =
        with_ids ? recfn::add_global_observer(Observer(nullptr, nullptr).needs_ids())
                 : ObserverHandle();
    handle.set_torch_op_rate(0.125);
    run_operators_and_leaves(40'000);
    EXPECT_NEAR(weights["mm"], 40'000, 2500);
    EXPECT_EQ(weights["leaf"], 40'000);
  }
}

TEST_F(TorchOps, ACallThatPyTorchHasDrawnIsNotSampledAgain) {
  long starts = 0;
  const ObserverHandle handle =
      recfn::add_global_observer(counting(starts).needs_torch_ops().sampling(1e-9));
  leaf();
  const recfn::RuntimeSite site("mm", "torch");
  for (int i = 0; i < 100; ++i) {
    recfn_frame* frame = site.begin_torch_op(recfn::Kind::scope, 1e-9, nullptr);
    ASSERT_NE(frame, nullptr);
    recfn_end(frame);
  }
  EXPECT_EQ(starts, 100);
}

}  // namespace
}  // namespace core_test
