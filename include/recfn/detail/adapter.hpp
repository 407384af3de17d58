// Turns a pair of typed callbacks into the two plain functions that the library calls. The user's
// code is inlined into them, so an observer costs one indirect call at each end of a scope.
#pragma once

#include <recfn/call.hpp>
#include <recfn/detail/config.hpp>
#include <recfn/detail/errno_keeper.hpp>
#include <recfn/limits.hpp>

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

RECFN_NAMESPACE_BEGIN
namespace detail {

// Where a frame keeps what a start callback returned.
struct StateSlot {
  alignas(16) unsigned char bytes[limits::state_bytes];
  // Set only while the bytes hold something with a destructor. It is kept here because the observer
  // may be gone by the time the scope closes.
  void (*destroy)(StateSlot&) noexcept;
};

using Callback = void (*)(void* closure, const Call&, StateSlot&);

template <class State>
struct StateAccess {
  // NOLINTNEXTLINE(misc-redundant-expression): it takes both sides for constants.
  static constexpr bool fits = sizeof(State) <= limits::state_bytes && alignof(State) <= 16;
  static constexpr bool trivial = fits && std::is_trivially_destructible_v<State>;

  template <class Start>
  RECFN_DETAIL_INLINE static void make(StateSlot& slot, Start& start, const Call& call) {
    if constexpr (fits) {
      ::new (static_cast<void*>(slot.bytes)) State(start(call));
    } else {
      ::new (static_cast<void*>(slot.bytes)) State*(new State(start(call)));
    }
    if constexpr (!trivial) slot.destroy = &destroy;
  }

  RECFN_DETAIL_INLINE static State& get(StateSlot& slot) noexcept {
    if constexpr (fits) {
      return *std::launder(reinterpret_cast<State*>(slot.bytes));
    } else {
      return **std::launder(reinterpret_cast<State**>(slot.bytes));
    }
  }

  static void destroy(StateSlot& slot) noexcept {
    slot.destroy = nullptr;
    if constexpr (fits) {
      get(slot).~State();
    } else {
      delete std::addressof(get(slot));
    }
  }
};

struct NoCallback {
  void operator()(const Call&) const noexcept {}
};

template <class F>
using CallbackOf = std::conditional_t<std::is_null_pointer_v<F>, NoCallback, F>;

template <class F>
CallbackOf<F> to_callback(F callback) {
  if constexpr (std::is_null_pointer_v<F>) {
    return {};
  } else {
    return callback;
  }
}

template <class Start, class End, bool KeepErrno>
struct Adapter {
  static_assert(std::is_invocable_v<Start&, const Call&>,
                "recfn: a start callback takes (const recfn::Call&)");
  using State = std::decay_t<std::invoke_result_t<Start&, const Call&>>;

  static void start(void* closure, const Call& call, [[maybe_unused]] StateSlot& slot) {
    [[maybe_unused]] const ErrnoKeeper<KeepErrno> keeper{};
    Start& callback = static_cast<Adapter*>(closure)->start_callback;
    if constexpr (std::is_void_v<State>) {
      callback(call);
    } else {
      StateAccess<State>::make(slot, callback, call);
    }
  }

  // If the callback throws, the library destroys the state.
  static void end(void* closure, const Call& call, [[maybe_unused]] StateSlot& slot) {
    [[maybe_unused]] const ErrnoKeeper<KeepErrno> keeper{};
    End& callback = static_cast<Adapter*>(closure)->end_callback;
    if constexpr (std::is_void_v<State>) {
      end_without_state(callback, call);
    } else {
      State& state = StateAccess<State>::get(slot);
      if constexpr (std::is_invocable_v<End&, const Call&, State&&>) {
        callback(call, std::move(state));
      } else if constexpr (std::is_invocable_v<End&, const Call&, State&>) {
        callback(call, state);
      } else {
        end_without_state(callback, call);
      }
      if constexpr (!StateAccess<State>::trivial) StateAccess<State>::destroy(slot);
    }
  }

  RECFN_DETAIL_INLINE static void end_without_state(End& callback, const Call& call) {
    static_assert(std::is_invocable_v<End&, const Call&>,
                  "recfn: an end callback takes (const recfn::Call&), then what start returned");
    callback(call);
  }

  Start start_callback;
  End end_callback;
};

}  // namespace detail
RECFN_NAMESPACE_END
