// ResNet-50 and an LSTM, operator by operator.
#include "model/models.hpp"

#include <cmath>
#include <utility>

namespace model {
namespace {

// Weights within this bound keep the size of a layer's values, far from overflow and subnormals.
float weight_bound(std::int64_t inputs) { return std::sqrt(3.0F / static_cast<float>(inputs)); }

Tensor conv_and_norm(Network& network, const Tensor& x, std::int64_t channels, Window window) {
  const auto seed = static_cast<std::uint32_t>(network.operator_count());
  const std::int64_t inputs = shape_of(x)[1] * window.size * window.size;
  Tensor result = network.conv(x, channels, window,
                               random_values(channels * inputs, weight_bound(inputs), seed));
  network.batch_norm(result, {random_values(channels, 0.1F, seed), Values(channels, 1),
                              Values(channels, 1), random_values(channels, 0.1F, seed + 1)});
  return result;
}

Tensor bottleneck(Network& network, const Tensor& x, std::int64_t width, std::int64_t stride) {
  const Tensor narrow = conv_and_norm(network, x, width, {});
  network.relu(narrow);
  const Tensor spatial = conv_and_norm(network, narrow, width, {3, stride, 1});
  network.relu(spatial);
  Tensor wide = conv_and_norm(network, spatial, 4 * width, {});
  const bool projects = shape_of(x) != shape_of(wide);
  const Tensor shortcut = projects ? conv_and_norm(network, x, 4 * width, {1, stride, 0}) : x;
  network.add(wide, shortcut);
  network.relu(wide);
  for (const Tensor& spent : {x, narrow, spatial}) network.recycle(spent);
  if (projects) network.recycle(shortcut);
  return wide;
}

}  // namespace

Tensor add_resnet50(Network& network, const Tensor& images) {
  const Tensor stem = conv_and_norm(network, images, 64, {7, 2, 3});
  network.relu(stem);
  Tensor x = network.max_pool(stem, {3, 2, 1});
  for (const auto& [width, blocks] : {std::pair{64, 3}, {128, 4}, {256, 6}, {512, 3}}) {
    for (int block = 0; block < blocks; ++block) {
      x = bottleneck(network, x, width, block == 0 && width > 64 ? 2 : 1);
    }
  }
  constexpr std::int64_t classes = 1000;
  const std::int64_t features = shape_of(x)[1];
  return network.linear(network.average_pool(x),
                        random_values(classes * features, weight_bound(features), 1),
                        random_values(classes, 0.1F, 2));
}

LstmWeights::LstmWeights(std::int64_t width) {
  std::uint32_t seed = 0;
  for (auto* gates : {&from_input, &from_hidden}) {
    for (Linear& gate : *gates) {
      gate.weights = random_values(width * width, weight_bound(width), ++seed);
      gate.bias = random_values(width, 0.1F, ++seed);
    }
  }
}

Tensor add_lstm(Network& network, const std::vector<Tensor>& steps, const LstmWeights& weights) {
  std::map<const LstmWeights::Linear*, std::size_t> first_use;
  const auto linear = [&](const Tensor& x, const LstmWeights::Linear& layer) {
    const auto [use, is_first] = first_use.emplace(&layer, network.operator_count());
    return is_first ? network.linear(x, layer.weights, layer.bias)
                    : network.linear_again(x, use->second);
  };

  const Shape shape = shape_of(steps.front());
  Tensor hidden = network.input(shape, Values(shape[0] * shape[1], 0));
  Tensor cell = hidden;
  for (const Tensor& x : steps) {
    std::array<Tensor, 4> gates;
    for (std::size_t i = 0; i < gates.size(); ++i) {
      gates[i] = linear(x, weights.from_input[i]);
      const Tensor recurrent = linear(hidden, weights.from_hidden[i]);
      network.add(gates[i], recurrent);
      network.recycle(recurrent);
    }
    const auto& [admit, forget, content, emit] = gates;
    for (const Tensor& gate : {admit, forget, emit}) network.sigmoid(gate);
    const Tensor proposed = network.tanh(content);
    const Tensor admitted = network.multiply(admit, proposed);
    const Tensor old_cell = std::exchange(cell, network.multiply(forget, cell));
    network.add(cell, admitted);
    const Tensor squashed = network.tanh(cell);
    const Tensor old_hidden = std::exchange(hidden, network.multiply(emit, squashed));
    for (const Tensor& spent :
         {admit, forget, content, emit, proposed, admitted, squashed, old_cell, old_hidden}) {
      network.recycle(spent);
    }
  }
  return hidden;
}

}  // namespace model
