// A tiny inference engine on oneDNN. Like a framework's dispatcher, it runs each operator in a
// guard.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <dnnl.hpp>

namespace model {

/// Floats of shape {rows, columns}, or of shape {N, C, H, W} stored in the order N, H, W, C.
using Tensor = dnnl::memory;
using Shape = dnnl::memory::dims;
using Values = std::vector<float>;

Shape shape_of(const Tensor& tensor);
/// In storage order.
Values read(const Tensor& tensor);
/// The same for the same seed, uniform within -`bound` to `bound`.
Values random_values(std::int64_t count, float bound, std::uint32_t seed);

struct Window {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
};

struct Normalization {
  static constexpr float epsilon = 1e-5F;
  Values mean, variance, scale, shift;
};

/// Each operator's method adds it to the network; forward() runs them in that order. oneDNN tunes
/// an operator to the number of OpenMP threads in force when it is added.
class Network {
 public:
  /// A tensor that keeps its values. No operator may work on it in place.
  Tensor input(const Shape& shape, const Values& values);
  /// Lets later operators overwrite `tensor`.
  void recycle(const Tensor& tensor);

  /// `weights` are ordered by output channel, input channel, row and column.
  Tensor conv(const Tensor& x, std::int64_t channels, Window window, const Values& weights);
  /// `weights` are ordered by output and input, with as many outputs as `bias` has values.
  Tensor linear(const Tensor& x, const Values& weights, const Values& bias);
  /// Applies the linear operator at index `earlier`, with its weights, to another input.
  Tensor linear_again(const Tensor& x, std::size_t earlier);
  Tensor max_pool(const Tensor& x, Window window);
  /// Averages over H and W, giving {N, C}.
  Tensor average_pool(const Tensor& x);
  Tensor multiply(const Tensor& x, const Tensor& y);
  Tensor tanh(const Tensor& x);

  // These work on `x` in place.
  void batch_norm(const Tensor& x, const Normalization& parameters);
  void relu(const Tensor& x);
  void sigmoid(const Tensor& x);
  void add(const Tensor& x, const Tensor& y);

  void forward();

  std::size_t operator_count() const { return operators_.size(); }
  /// Trainable values, which leaves out batch_norm's means and variances.
  std::size_t parameter_count() const { return parameter_count_; }

 private:
  using Arguments = std::unordered_map<int, Tensor>;
  struct Operator {
    std::string_view name;
    dnnl::primitive primitive;
    Arguments arguments;
  };

  Tensor scratch(const Shape& shape);
  Tensor constant(const dnnl::memory::desc& layout, const Values& values);
  Tensor packed(Tensor plain, const dnnl::memory::desc& layout);
  void pool(std::string_view name, dnnl::algorithm kind, const Tensor& x, const Tensor& result,
            const Shape& size, Window window);
  void elementwise(std::string_view name, dnnl::algorithm kind, const Tensor& x,
                   const Tensor& result);
  void binary(std::string_view name, dnnl::algorithm kind, const Tensor& x, const Tensor& y,
              const Tensor& result);

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::vector<Operator> operators_;
  std::vector<Tensor> owned_;  // views into these do not keep them alive
  std::multimap<Shape, Tensor> free_;
  std::size_t parameter_count_ = 0;
};

}  // namespace model
