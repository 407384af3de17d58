// The benchmark times real work: its operators agree with plain loops at a small size.
#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include <gtest/gtest.h>

#include <recfn/observer.hpp>

#include "model/models.hpp"

namespace model {
namespace {

using Index = std::int64_t;

void expect_close(const Tensor& tensor, const Values& expected) {
  const Values actual = read(tensor);
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-4) << i;
}

Values plain_linear(const Values& x, const Values& weights, const Values& bias) {
  const std::size_t inputs = weights.size() / bias.size();
  Values result;
  for (std::size_t row = 0; row < x.size() / inputs; ++row) {
    for (std::size_t out = 0; out < bias.size(); ++out) {
      float& sum = result.emplace_back(bias[out]);
      for (std::size_t in = 0; in < inputs; ++in)
        sum += x[row * inputs + in] * weights[out * inputs + in];
    }
  }
  return result;
}

class ModelOperators : public testing::Test {
 protected:
  static constexpr Index batch = 2, channels = 5, side = 7;

  // Folds each window of each image into `outputs` values, in storage order.
  template <class Fold>
  Values slide(Window window, Index outputs, float start, const Fold& fold) const {
    const Index last = side + window.padding - window.size;
    Values result;
    for (Index n = 0; n < batch; ++n) {
      for (Index top = -window.padding; top <= last; top += window.stride) {
        for (Index left = -window.padding; left <= last; left += window.stride) {
          for (Index out = 0; out < outputs; ++out) {
            float& value = result.emplace_back(start);
            for (Index tap = 0; tap < window.size * window.size; ++tap) {
              const Index row = top + tap / window.size;
              const Index column = left + tap % window.size;
              if (row < 0 || row >= side || column < 0 || column >= side) continue;
              value = fold(value, &pixels[((n * side + row) * side + column) * channels], out, tap);
            }
          }
        }
      }
    }
    return result;
  }

  Network network;
  const Values pixels = random_values(batch * channels * side * side, 1, 1);
  const Tensor images = network.input({batch, channels, side, side}, pixels);
};

TEST_F(ModelOperators, ConvolutionMatchesPlainLoops) {
  constexpr Index outputs = 6;
  for (const Window window : {Window{1, 1, 0}, {1, 2, 0}, {3, 1, 1}, {3, 2, 1}, {7, 2, 3}}) {
    const Index taps = window.size * window.size;
    const Values weights = random_values(outputs * channels * taps, 1, 2);
    const Tensor result = network.conv(images, outputs, window, weights);
    network.forward();
    expect_close(
        result, slide(window, outputs, 0, [&](float sum, const float* pixel, Index out, Index tap) {
          for (Index in = 0; in < channels; ++in)
            sum += pixel[in] * weights[(out * channels + in) * taps + tap];
          return sum;
        }));
  }
}

TEST_F(ModelOperators, PoolsMatchPlainLoops) {
  const Tensor largest = network.max_pool(images, {3, 2, 1});
  const Tensor average = network.average_pool(images);
  network.forward();
  expect_close(largest, slide({3, 2, 1}, channels, -1e9,
                              [](float most, const float* pixel, Index out, Index) {
                                return std::max(most, pixel[out]);
                              }));
  expect_close(average, slide({side, 1, 0}, channels, 0,
                              [](float sum, const float* pixel, Index out, Index) {
                                return sum + pixel[out] / (side * side);
                              }));
}

TEST_F(ModelOperators, NormalisationAdditionAndReluMatchPlainLoops) {
  const Normalization norm{random_values(channels, 1, 3),
                           {0.5, 1, 2, 3, 4},
                           random_values(channels, 1, 4),
                           random_values(channels, 1, 5)};
  const Tensor x = network.multiply(images, images);
  network.batch_norm(x, norm);
  network.add(x, images);
  network.relu(x);
  network.forward();

  Values expected;
  for (const float pixel : pixels) {
    const std::size_t c = expected.size() % channels;
    const float normal =
        (pixel * pixel - norm.mean[c]) / std::sqrt(norm.variance[c] + Normalization::epsilon);
    expected.push_back(std::max(normal * norm.scale[c] + norm.shift[c] + pixel, 0.0F));
  }
  expect_close(x, expected);
}

TEST(Models, TheLstmMatchesItsEquationsOnEveryPass) {
  constexpr Index batch = 3, width = 8;
  const LstmWeights weights(width);
  Network network;
  std::vector<Tensor> steps;
  Values hidden(batch * width, 0);
  Values cell = hidden;
  for (std::uint32_t step = 0; step < 5; ++step) {
    const Values x = random_values(batch * width, 1, 100 + step);
    steps.push_back(network.input({batch, width}, x));
    std::array<Values, 4> a, b;
    for (std::size_t gate = 0; gate < 4; ++gate) {
      a[gate] = plain_linear(x, weights.from_input[gate].weights, weights.from_input[gate].bias);
      b[gate] =
          plain_linear(hidden, weights.from_hidden[gate].weights, weights.from_hidden[gate].bias);
    }
    for (std::size_t i = 0; i < cell.size(); ++i) {
      const auto sigmoid = [&](std::size_t gate) {
        return 1 / (1 + std::exp(-a[gate][i] - b[gate][i]));
      };
      cell[i] = sigmoid(1) * cell[i] + sigmoid(0) * std::tanh(a[2][i] + b[2][i]);
      hidden[i] = sigmoid(3) * std::tanh(cell[i]);
    }
  }
  const Tensor result = add_lstm(network, steps, weights);
  for (int pass = 0; pass < 2; ++pass) {
    network.forward();
    expect_close(result, hidden);
  }
}

TEST(Models, ResNet50IsWholeAndEachOperatorHasAGuard) {
  Network network;
  const Tensor scores =
      add_resnet50(network, network.input({1, 3, 32, 32}, random_values(3072, 1, 1)));
  EXPECT_EQ(network.parameter_count(), 25'557'032U);
  EXPECT_EQ(shape_of(scores), (Shape{1, 1000}));
  network.forward();
  const Values first = read(scores);
  EXPECT_TRUE(
      std::all_of(first.begin(), first.end(), [](float score) { return std::isnormal(score); }));

  std::map<std::string, int> seen;
  const recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call& call) { ++seen[std::string(call.name())]; }));
  network.forward();
  EXPECT_EQ(read(scores), first);
  const std::map<std::string, int> expected{{"conv2d", 53}, {"batch_norm", 53}, {"relu", 49},
                                            {"add", 16},    {"max_pool2d", 1},  {"avg_pool2d", 1},
                                            {"linear", 1}};
  EXPECT_EQ(seen, expected);
}

}  // namespace
}  // namespace model
