// The two networks whose forward passes are timed. Their weights are random, but always the same.
#pragma once

#include <array>

#include "model/network.hpp"

namespace model {

/// Adds the whole of ResNet-50 for images {N, 3, H, W}, and returns its scores {N, 1000}.
Tensor add_resnet50(Network& network, const Tensor& images);

struct LstmWeights {
  struct Linear {
    Values weights, bias;
  };

  explicit LstmWeights(std::int64_t width);

  /// For the input, forget, cell and output gates.
  std::array<Linear, 4> from_input, from_hidden;
};

/// Adds one LSTM layer, unrolled over `steps` of {batch, width}, and returns its last hidden state.
Tensor add_lstm(Network& network, const std::vector<Tensor>& steps, const LstmWeights& weights);

}  // namespace model
