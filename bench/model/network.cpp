// The operators, for oneDNN 2 and 3.
#include "model/network.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>

#include <recfn/record_function.hpp>

namespace model {
namespace {

using dnnl::algorithm;
using Layout = dnnl::memory::desc;
using Order = dnnl::memory::format_tag;

constexpr auto inference = dnnl::prop_kind::forward_inference;

Layout layout_of(const Shape& shape, Order order) {
  return {shape, dnnl::memory::data_type::f32, order};
}

Layout layout_of(const Shape& shape) {
  return layout_of(shape, shape.size() == 4   ? Order::nhwc
                          : shape.size() == 2 ? Order::nc
                                              : Order::x);
}

Shape shape_after(const Shape& shape, std::int64_t channels, Window window) {
  const auto slide = [&](std::int64_t extent) {
    return (extent + 2 * window.padding - window.size) / window.stride + 1;
  };
  return {shape[0], channels, slide(shape[2]), slide(shape[3])};
}

template <class Primitive, class... Details>
typename Primitive::primitive_desc describe(const dnnl::engine& engine, const Details&... details) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(engine, details...);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(details...), engine);
#endif
}

}  // namespace

Shape shape_of(const Tensor& tensor) {
#if DNNL_VERSION_MAJOR >= 3
  return tensor.get_desc().get_dims();
#else
  return tensor.get_desc().dims();
#endif
}

Values read(const Tensor& tensor) {
  const auto* data = static_cast<const float*>(tensor.get_data_handle());
  return {data, data + tensor.get_desc().get_size() / sizeof(float)};
}

Values random_values(std::int64_t count, float bound, std::uint32_t seed) {
  std::mt19937 random(seed);
  Values values(count);
  for (float& value : values) value = bound * (static_cast<float>(random() >> 8) * 0x1p-23F - 1);
  return values;
}

Tensor Network::constant(const Layout& layout, const Values& values) {
  if (values.size() * sizeof(float) != layout.get_size()) {
    throw std::invalid_argument("the values do not fit the shape");
  }
  Tensor tensor(layout, engine_);
  std::copy(values.begin(), values.end(), static_cast<float*>(tensor.get_data_handle()));
  return tensor;
}

Tensor Network::packed(Tensor plain, const Layout& layout) {
  Tensor result(layout, engine_);
  dnnl::reorder(plain, result).execute(stream_, plain, result);
  stream_.wait();
  return result;
}

Tensor Network::input(const Shape& shape, const Values& values) {
  return constant(layout_of(shape), values);
}

Tensor Network::scratch(const Shape& shape) {
  auto spare = free_.extract(shape);
  return spare ? spare.mapped() : owned_.emplace_back(layout_of(shape), engine_);
}

void Network::recycle(const Tensor& tensor) {
  if (std::find(owned_.begin(), owned_.end(), tensor) != owned_.end()) {
    free_.emplace(shape_of(tensor), tensor);
  }
}

Tensor Network::conv(const Tensor& x, std::int64_t channels, Window window, const Values& weights) {
  const Shape kernel{channels, shape_of(x)[1], window.size, window.size};
  const Shape padding(2, window.padding);
  Tensor result = scratch(shape_after(shape_of(x), channels, window));
  const auto details = describe<dnnl::convolution_forward>(
      engine_, inference, algorithm::convolution_direct, x.get_desc(),
      layout_of(kernel, Order::any), result.get_desc(), Shape(2, window.stride), padding, padding);
  const Tensor filter =
      packed(constant(layout_of(kernel, Order::oihw), weights), details.weights_desc());
  operators_.push_back({"conv2d",
                        dnnl::convolution_forward(details),
                        {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, filter}, {DNNL_ARG_DST, result}}});
  parameter_count_ += weights.size();
  return result;
}

Tensor Network::linear(const Tensor& x, const Values& weights, const Values& bias) {
  const auto outputs = static_cast<std::int64_t>(bias.size());
  const Shape matrix{outputs, shape_of(x)[1]};
  const Tensor offsets = input({outputs}, bias);
  Tensor result = scratch({shape_of(x)[0], outputs});
  const auto details = describe<dnnl::inner_product_forward>(engine_, inference, x.get_desc(),
                                                             layout_of(matrix, Order::any),
                                                             offsets.get_desc(), result.get_desc());
  operators_.push_back({"linear",
                        dnnl::inner_product_forward(details),
                        {{DNNL_ARG_SRC, x},
                         {DNNL_ARG_WEIGHTS, packed(input(matrix, weights), details.weights_desc())},
                         {DNNL_ARG_BIAS, offsets},
                         {DNNL_ARG_DST, result}}});
  parameter_count_ += weights.size() + bias.size();
  return result;
}

Tensor Network::linear_again(const Tensor& x, std::size_t earlier) {
  Operator again = operators_.at(earlier);
  Tensor result = scratch(shape_of(again.arguments.at(DNNL_ARG_DST)));
  again.arguments[DNNL_ARG_SRC] = x;
  again.arguments[DNNL_ARG_DST] = result;
  operators_.push_back(std::move(again));
  return result;
}

void Network::pool(std::string_view name, algorithm kind, const Tensor& x, const Tensor& result,
                   const Shape& size, Window window) {
#if DNNL_VERSION_MAJOR >= 3
  using Pooling = dnnl::pooling_forward;
#else
  using Pooling = dnnl::pooling_v2_forward;
#endif
  const Shape padding(2, window.padding);
  const Shape no_dilation(2, 0);
  const auto details =
      describe<Pooling>(engine_, inference, kind, x.get_desc(), result.get_desc(),
                        Shape(2, window.stride), size, no_dilation, padding, padding);
  operators_.push_back({name, Pooling(details), {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, result}}});
}

Tensor Network::max_pool(const Tensor& x, Window window) {
  Tensor result = scratch(shape_after(shape_of(x), shape_of(x)[1], window));
  pool("max_pool2d", algorithm::pooling_max, x, result, Shape(2, window.size), window);
  return result;
}

Tensor Network::average_pool(const Tensor& x) {
  const Shape shape = shape_of(x);
  Tensor result = scratch({shape[0], shape[1]});
  const Tensor as_image(layout_of({shape[0], shape[1], 1, 1}), engine_, result.get_data_handle());
  pool("avg_pool2d", algorithm::pooling_avg_exclude_padding, x, as_image, {shape[2], shape[3]}, {});
  return result;
}

void Network::batch_norm(const Tensor& x, const Normalization& parameters) {
  using Flags = dnnl::normalization_flags;
  const auto details = describe<dnnl::batch_normalization_forward>(
      engine_, inference, x.get_desc(),
#if DNNL_VERSION_MAJOR >= 3
      x.get_desc(),
#endif
      Normalization::epsilon, Flags::use_global_stats | Flags::use_scale | Flags::use_shift);
  const Shape channels{shape_of(x)[1]};
  operators_.push_back({"batch_norm",
                        dnnl::batch_normalization_forward(details),
                        {{DNNL_ARG_SRC, x},
                         {DNNL_ARG_MEAN, input(channels, parameters.mean)},
                         {DNNL_ARG_VARIANCE, input(channels, parameters.variance)},
                         {DNNL_ARG_SCALE, input(channels, parameters.scale)},
                         {DNNL_ARG_SHIFT, input(channels, parameters.shift)},
                         {DNNL_ARG_DST, x}}});
  parameter_count_ += parameters.scale.size() + parameters.shift.size();
}

void Network::elementwise(std::string_view name, algorithm kind, const Tensor& x,
                          const Tensor& result) {
  const auto details = describe<dnnl::eltwise_forward>(engine_, inference, kind, x.get_desc(),
#if DNNL_VERSION_MAJOR >= 3
                                                       result.get_desc(),
#endif
                                                       0.0F, 0.0F);
  operators_.push_back(
      {name, dnnl::eltwise_forward(details), {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, result}}});
}

void Network::relu(const Tensor& x) { elementwise("relu", algorithm::eltwise_relu, x, x); }

void Network::sigmoid(const Tensor& x) {
  elementwise("sigmoid", algorithm::eltwise_logistic, x, x);
}

Tensor Network::tanh(const Tensor& x) {
  Tensor result = scratch(shape_of(x));
  elementwise("tanh", algorithm::eltwise_tanh, x, result);
  return result;
}

void Network::binary(std::string_view name, algorithm kind, const Tensor& x, const Tensor& y,
                     const Tensor& result) {
  const auto details =
      describe<dnnl::binary>(engine_, kind, x.get_desc(), y.get_desc(), result.get_desc());
  operators_.push_back({name,
                        dnnl::binary(details),
                        {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}, {DNNL_ARG_DST, result}}});
}

void Network::add(const Tensor& x, const Tensor& y) {
  binary("add", algorithm::binary_add, x, y, x);
}

Tensor Network::multiply(const Tensor& x, const Tensor& y) {
  Tensor result = scratch(shape_of(x));
  binary("mul", algorithm::binary_mul, x, y, result);
  return result;
}

void Network::forward() {
  for (const Operator& op : operators_) {
    RECFN_DYNAMIC_SCOPE(op.name);
    op.primitive.execute(stream_, op.arguments);
    stream_.wait();
  }
}

}  // namespace model
