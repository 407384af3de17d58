// What a guard points to while its scope is observed. Frames are pooled and never freed, so `drain`
// can look through all of them from another thread.
#pragma once

#include <recfn/call.hpp>
#include <recfn/detail/adapter.hpp>
#include <recfn/limits.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/atomic_access.hpp"
#include "base/bits.hpp"
#include "base/compiler.hpp"
#include "base/errno_keeper.hpp"
#include "core/observer_slot.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

struct ContextData;
struct ThreadState;
using Frame = recfn_frame;

/// A bit for each observer of a thread's plan: the global ones, its own, and those that a context
/// carries in. Lower bits were registered earlier.
using ObserverMask = std::uint64_t;
inline constexpr std::size_t most_observers = 64;
static_assert(limits::global_observers + 2 * limits::thread_observers == most_observers);

inline std::size_t first_of(ObserverMask mask) noexcept { return base::lowest_bit(mask); }

inline constexpr std::size_t frames_in_chunk = 15;
static_assert(limits::depth % frames_in_chunk == 0 && limits::async_scopes % frames_in_chunk == 0);

/// One observer's part in a call.
struct StartedObserver {
  StateSlot state;
  std::atomic<ObserverSlot*> slot;
  /// Whether it is to have an end. A release pairs with has_open_scope().
  std::atomic<bool> owed;
  std::uint32_t flags;
  double weight;
  std::uint64_t parent_id;

  /// The frames of a chunk keep their first observers together, then their second ones, and so on.
  StartedObserver* next() noexcept { return this + frames_in_chunk; }
  StartedObserver* previous() noexcept { return this - frames_in_chunk; }
  bool is_owed() const noexcept { return owed.load(std::memory_order_relaxed); }
};

/// What a frame copies from its guard.
struct CopiedValues {
  char name[limits::dynamic_name_bytes + 1];
  Argument outputs[limits::outputs];
  alignas(8) char output_bytes[limits::output_bytes];
};

}  // namespace detail
RECFN_NAMESPACE_END

/// It keeps a copy of the plan that it was last used in, so a plain call has only its site to
/// write.
struct alignas(64) recfn_frame {
  using StartedObserver = recfn::detail::StartedObserver;

  enum Unusual : std::uint32_t {
    async = 1,
    /// The OverheadMeter is timing this call.
    timed = 2,
    /// It holds something that the next call under the same plan would not overwrite.
    needs_reset = 4,
    /// Not all observers take the call, or they do not all see the same.
    per_observer = 8,
    /// Its guard was taken for dead, and its scope has been ended. It is never used again.
    retired = 16,
  };

  recfn_frame() noexcept {}  // Not defaulted: only this class may make a Call.

  recfn::Call call;

  /// Whose pool the frame belongs to.
  recfn::detail::ThreadState* thread = nullptr;
  /// Synchronous frames form one chain: the open ones, innermost last, and then the free ones.
  /// Async frames use `next` for their free lists.
  recfn_frame* previous = nullptr;
  recfn_frame* next = nullptr;
  /// The copy of the plan. has_open_scope() reads `epoch` and `last`, so they are stored
  /// atomically.
  std::uint64_t plan_serial = 0;
  std::uint64_t epoch = 0;
  StartedObserver* first = nullptr;
  StartedObserver* last = nullptr;
  /// What keeps it from ending as a plain frame does: any of Unusual.
  std::uint32_t unusual = 0;
  /// The flags of the observers in `mask` together.
  std::uint32_t flags = 0;

  /// The random number that decides on the whole tree, or 0 outside one.
  std::uint64_t root_draw = 0;
  /// 0 until the scope has started for an observer that needs ids.
  std::uint64_t id = 0;
  /// If it is timed, how many calls it stands for.
  std::uint16_t timed_calls = 0;
  std::uint16_t output_bytes = 0;
  std::uint8_t output_count = 0;
  /// It gave the frames inside it their root_draw, and is open for that even if nobody observes it.
  bool starts_tree = false;
  /// A ContextGuard has a frame too, which nobody observes. `context` is null if it carries
  /// nothing.
  bool is_context = false;
  /// Closed by another thread, which may not touch the chain. The owner unlinks it later.
  std::atomic<bool> abandoned{false};
  /// Settles who ends it, if another thread comes to while the owner takes its guard for dead.
  std::atomic<bool> claimed{false};
  /// The observers that are to have a start.
  recfn::detail::ObserverMask mask = 0;
  recfn::detail::ContextData* context = nullptr;
  recfn_frame* outer_pending = nullptr;
  recfn::detail::CopiedValues* copies = nullptr;

  recfn::detail::CallFields& fields() noexcept { return call.fields_; }
  bool is(Unusual what) const noexcept { return (unusual & what) != 0; }
  bool is_async() const noexcept { return is(async); }

  void set_per_observer() noexcept { unusual |= per_observer | needs_reset; }
  void set_timed(std::uint16_t calls) noexcept {
    timed_calls = calls;
    unusual = calls != 0 ? unusual | timed : unusual & ~timed;
  }

  /// Visits the observers that are owed an end, until `test` returns true.
  template <class Test>
  bool any_owed(Test test) const {
    const StartedObserver* end = recfn::base::load<recfn::base::acquire>(last);
    for (StartedObserver* each = first; each <= end; each = each->next()) {
      if (each->owed.load(std::memory_order_acquire) && test(*each)) return true;
    }
    return false;
  }

  /// For an observer that is to have no end, or whose end threw.
  RECFN_COLD void discard(StartedObserver& observer) noexcept {
    const recfn::base::ErrnoKeeper keeper;
    if (observer.state.destroy != nullptr) observer.state.destroy(observer.state);
    observer.owed.store(false, std::memory_order_release);
    set_per_observer();
  }

  /// Shows the call as one observer is to see it.
  void present(const StartedObserver& to, std::size_t inputs, std::size_t outputs) noexcept {
    recfn::detail::CallFields& shown = fields();
    shown.weight = to.weight;
    shown.id = (to.flags & recfn::detail::wants_ids) != 0 ? id : 0;
    shown.parent_id = to.parent_id;
    shown.input_count = static_cast<std::uint8_t>(inputs);
    shown.output_count = static_cast<std::uint8_t>(outputs);
    shown.plain = shown.kind == recfn::Kind::scope && shown.name == nullptr &&
                  inputs + outputs == 0 && to.weight <= 1;
  }

  /// Back to a free frame. None of its observers may be owed an end.
  void reset() noexcept { reset_as(is_async() ? recfn::Kind::async : recfn::Kind::scope); }

  /// The same for a caller that knows which of the two sorts the frame is.
  void reset_as(recfn::Kind kind) noexcept {
    recfn::detail::CallFields& shown = fields();
    shown.plain = kind == recfn::Kind::scope;
    shown.marked_exception = false;
    shown.kind = kind;
    shown.input_count = shown.output_count = 0;
    shown.weight = 1;
    shown.name = nullptr;
    shown.id = shown.parent_id = root_draw = id = 0;
    timed_calls = output_bytes = output_count = 0;
    starts_tree = is_context = false;
    unusual = kind == recfn::Kind::async ? async : Unusual{};
  }
};
