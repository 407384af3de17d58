// The inline half of a guard: decide whether any observer may be due, and if so call the library.
// docs/internals.md explains the protocol.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/site_record.hpp>
#include <recfn/value.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace detail {

struct Frame;
struct ThreadState;

// Fills a cache line, because a copy relocation may move it among the program's own data.
struct alignas(64) GlobalWord {
  // Zero while nothing observes. Otherwise it rises with each change to the registry, by a step
  // larger than any countdown. Written under the registry's lock.
  std::atomic<std::uint64_t> epoch{0};
};

// Written only by its own thread, and by that thread's signal handlers.
struct ThreadWords {
  // The epoch that the thread last saw, plus the calls that it may skip. One comparison with the
  // global epoch thus tells both that the registry is unchanged and that no observer is due.
  std::uint64_t ticket;
  // The epoch in which one observer takes every scope, or one observer chooses by site; else 0.
  std::uint64_t sole_epoch;
  std::uint64_t by_site_epoch;
  ThreadState* state;
  std::uint64_t random;  // Zero until seeded.
  // In `by_site_epoch`: for each site, the bound below which a draw takes a call; 0 if unknown.
  const std::atomic<std::uint64_t>* site_thresholds;
  bool disabled;
  std::uint8_t exit_rounds;
  // The ticket may be skipping a whole tree. Async guards, which can outlast it, still come by.
  bool parked;
};

extern RECFN_API GlobalWord global_word;
// __thread, since an extern thread_local is reached through an initialiser check.
extern RECFN_API __thread ThreadWords thread_words;

// One step of a linear congruential generator. Its high bits are good, and they are all that a
// comparison with a threshold depends on.
RECFN_DETAIL_INLINE constexpr std::uint64_t step_random(std::uint64_t state) noexcept {
  return state * 0xD1342543DE82EF95 + 1;
}

RECFN_DETAIL_INLINE bool skips_by_ticket(std::uint64_t epoch) noexcept {
  const std::uint64_t ticket = thread_words.ticket;
  if (RECFN_DETAIL_UNLIKELY(ticket <= epoch)) return false;
  thread_words.ticket = ticket - 1;
  return true;
}

RECFN_DETAIL_INLINE std::uint64_t threshold_of(const ThreadWords& words,
                                               const Site& site) noexcept {
  const std::uint32_t id = site.id.load(std::memory_order_relaxed);
  return words.site_thresholds[id].load(std::memory_order_relaxed);
}

// Uses up a draw only if it skips the call; otherwise the library makes the same draw again. An
// unknown threshold wraps around, and so never skips.
RECFN_DETAIL_INLINE bool skips_by_draw(ThreadWords& words, std::uint64_t threshold) noexcept {
  const std::uint64_t drawn = step_random(words.random);
  if (RECFN_DETAIL_UNLIKELY(drawn <= threshold - 1)) return false;
  words.random = drawn;
  return true;
}

// For language bindings, which have to look for a call's site first.
RECFN_DETAIL_INLINE bool due() noexcept {
  const std::uint64_t epoch = global_word.epoch.load(std::memory_order_relaxed);
  return RECFN_DETAIL_UNLIKELY(epoch != 0) && !skips_by_ticket(epoch);
}

template <Kind Which>
RECFN_DETAIL_INLINE bool due(const Site& site) noexcept {
  const std::uint64_t epoch = global_word.epoch.load(std::memory_order_relaxed);
  if (RECFN_DETAIL_LIKELY(epoch == 0)) return false;
  if (skips_by_ticket(epoch)) return Which == Kind::async && thread_words.parked;
  if (thread_words.by_site_epoch != epoch) return true;
  std::atomic_signal_fence(std::memory_order_acquire);
  return !skips_by_draw(thread_words, threshold_of(thread_words, site));
}

// Sends the thread's next guard through the library's full check.
RECFN_DETAIL_INLINE void void_ticket(ThreadWords& words) noexcept {
  words.ticket = 0;
  words.sole_epoch = 0;
  words.by_site_epoch = 0;
  words.parked = false;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// A started frame, `no_scope`, or 0 while a frame is held for its name or inputs.
using Opened = std::uintptr_t;
inline constexpr Opened no_scope = 1;

RECFN_DETAIL_INLINE Frame* to_frame(Opened opened) noexcept {
  return reinterpret_cast<Frame*>(opened & ~no_scope);
}

// The functions that run callbacks are not noexcept only so that thread cancellation passes.
RECFN_DETAIL_HOT_API Frame* begin_scope(ThreadWords&, const Site&, const char* function);
RECFN_DETAIL_HOT_API Frame* begin_any(ThreadWords&, const Site&, const char* function);
RECFN_DETAIL_HOT_API Opened begin_or_hold(ThreadWords&, const Site&, const char* function);
RECFN_DETAIL_HOT_API Opened hold(ThreadWords&, const Site&, const char* function) noexcept;
RECFN_DETAIL_HOT_API Frame* take_held(ThreadWords&) noexcept;
RECFN_DETAIL_HOT_API Opened start_named(Frame*, Value name);
RECFN_DETAIL_HOT_API Opened start_named_or_hold(Frame*, Value name);
RECFN_DETAIL_HOT_API Opened start(Frame*, const Argument* inputs, std::size_t count);
RECFN_DETAIL_HOT_API void abandon(Frame*) noexcept;
RECFN_DETAIL_HOT_API bool wants_outputs(const Frame*) noexcept;
RECFN_DETAIL_HOT_API void add_output(Frame*, std::string_view key, Value value) noexcept;
RECFN_DETAIL_HOT_API void end_scope(Frame*);
RECFN_DETAIL_HOT_API void end_async(Frame*) noexcept;

struct ValueHalves {
  std::uint64_t low;
  std::uint64_t high;
};

// Never inline: its arrays would bring a stack canary to the caller's idle path.
template <class... Words>
RECFN_DETAIL_NOINLINE Opened start_with_halves(Frame* frame, Words... lows_then_highs) {
  constexpr std::size_t count = sizeof...(Words) / 4;
  const std::uint64_t words[] = {lows_then_highs...};
  Argument inputs[count];
  for (std::size_t i = 0; i < count; ++i) {
    const ValueHalves key{words[2 * i], words[2 * (count + i)]};
    const ValueHalves value{words[2 * i + 1], words[2 * (count + i) + 1]};
    inputs[i] = {__builtin_bit_cast(Value, key).as_string(), __builtin_bit_cast(Value, value)};
  }
  return start(frame, inputs, count);
}

// Passes integers, because Clang also brings a canary for a struct that does not fit in registers.
template <class... Values>
RECFN_DETAIL_INLINE Opened start_with(Frame* frame, Values... keys_and_values) {
  return start_with_halves(frame, __builtin_bit_cast(ValueHalves, keys_and_values).low...,
                           __builtin_bit_cast(ValueHalves, keys_and_values).high...);
}

// Owns a frame whose observers are chosen, while the guard's name or inputs are evaluated. Those
// are user code: they may throw, or open scopes of their own.
class Held {
 public:
  RECFN_DETAIL_INLINE Held() noexcept : frame_(take_held(thread_words)) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  RECFN_DETAIL_INLINE ~Held() {
    if (frame_ != nullptr) abandon(frame_);
  }

  template <class Name>
  RECFN_DETAIL_INLINE Opened name(const Name& text) {
    check_name<Name>();
    const Value value(text);
    return start_named(release(), value);
  }

  template <class Name>
  RECFN_DETAIL_INLINE Opened name_or_hold(const Name& text) {
    check_name<Name>();
    const Value value(text);
    return start_named_or_hold(release(), value);
  }

  template <class... Items>
  RECFN_DETAIL_INLINE Opened inputs(const Items&... keys_and_values) {
    check_inputs<Items...>();
    return start_with(release(), Value(keys_and_values)...);
  }

  template <class Number>
  RECFN_DETAIL_INLINE Opened count(const Number& number) {
    check_count<Number>();
    return start_with(release(), Value("value"), Value(number));
  }

  // For language bindings, whose inputs are known only at run time.
  Opened start(const Argument* arguments, std::size_t size) {
    return detail::start(release(), arguments, size);
  }

 private:
  RECFN_DETAIL_INLINE Frame* release() noexcept {
    Frame* frame = frame_;
    frame_ = nullptr;
    return frame;
  }

  Frame* frame_;
};

}  // namespace detail
RECFN_NAMESPACE_END
