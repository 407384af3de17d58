// The steps of a guard that has a dynamic name or inputs.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/site_record.hpp>
#include <recfn/detail/wide_path.hpp>
#include <recfn/value.hpp>

#include <cstddef>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace detail {

struct ValueHalves {
  std::uint64_t low;
  std::uint64_t high;
};

// Never inline: its array would bring a stack canary to the caller's idle path.
template <class... Words>
RECFN_DETAIL_NOINLINE recfn_step start_with_halves(recfn_frame* frame, Words... lows_then_highs) {
  constexpr std::size_t count = sizeof...(Words) / 2;
  recfn_value values[count];
  std::size_t i = 0;
  ((RECFN_DETAIL_MEMCPY(reinterpret_cast<char*>(values + i % count) + i / count * 8,
                        &lows_then_highs, 8),
    ++i),
   ...);
  return recfn_start(frame, values, count / 2);
}

// Passes integers, because Clang also brings a canary for a struct that does not fit in registers.
template <class... Values>
RECFN_DETAIL_INLINE recfn_step start_with(recfn_frame* frame, Values... keys_and_values) {
  return start_with_halves(frame, RECFN_DETAIL_BIT_CAST(ValueHalves, keys_and_values).low...,
                           RECFN_DETAIL_BIT_CAST(ValueHalves, keys_and_values).high...);
}

// Owns a frame whose observers are chosen, while the guard's name or inputs are evaluated. Those
// are user code: they may throw, or open scopes of their own.
class PendingFrame {
 public:
  RECFN_DETAIL_INLINE PendingFrame() noexcept : frame_(recfn_take_pending()) {}
  PendingFrame(const PendingFrame&) = delete;
  PendingFrame& operator=(const PendingFrame&) = delete;
  RECFN_DETAIL_INLINE ~PendingFrame() {
    if (frame_ != nullptr) recfn_abandon(frame_);
  }

  template <class Name>
  RECFN_DETAIL_INLINE recfn_step name(const Name& text, bool has_inputs) {
    check_name<Name>();
    return recfn_name(release(), RECFN_DETAIL_VALUE_OF(text).abi(), has_inputs);
  }

  template <class... Items>
  RECFN_DETAIL_INLINE recfn_step inputs(const Items&... keys_and_values) {
    check_inputs<Items...>();
    return start_with(release(), RECFN_DETAIL_VALUE_OF(keys_and_values)...);
  }

  template <class Number>
  RECFN_DETAIL_INLINE recfn_step count(const Number& number) {
    check_count<Number>();
    return start_with(release(), Value("value"), Value(number));
  }

  RECFN_DETAIL_NOINLINE recfn_step listed_inputs(Arguments inputs) {
    recfn_value values[2 * limits::inputs];
    std::size_t size = 0;
    for (; size < inputs.size() && size < limits::inputs; ++size) {
      values[2 * size] = Value(inputs[size].key).abi();
      values[2 * size + 1] = inputs[size].value.abi();
    }
    return recfn_start(release(), size != 0 ? values : nullptr, size);
  }

 private:
  RECFN_DETAIL_INLINE recfn_frame* release() noexcept {
    recfn_frame* frame = frame_;
    frame_ = nullptr;
    return frame;
  }

  recfn_frame* frame_;
};

}  // namespace detail
RECFN_NAMESPACE_END
