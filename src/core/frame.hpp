// What a guard points to while its scope is observed. Frames are pooled and never freed, so `drain`
// can look through all of them from another thread.
#pragma once

#include <recfn/call.hpp>
#include <recfn/detail/adapter.hpp>
#include <recfn/limits.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/record.hpp"
#include "platform/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

struct Chunk;
struct ContextData;
struct ThreadState;

/// The global observers, a thread's own, and those that a context carries in.
inline constexpr std::size_t most_seats = limits::global_observers + 2 * limits::thread_observers;

/// One observer's part in a call.
struct Entry {
  /// Null when the observer has had its end, or is to have none.
  std::atomic<Record*> record;
  double weight;
  std::uint64_t parent_id;
  std::uint32_t flags;
  StateSlot state;

  __attribute__((cold, noinline)) void destroy_state() noexcept {
    const platform::ErrnoKeeper keeper;
    state.destroy(state);
  }

  void clear() noexcept {
    if (state.destroy != nullptr) destroy_state();
    record.store(nullptr, std::memory_order_release);  // Pairs with has_open_scope.
  }
};

struct Outputs {
  Argument items[limits::outputs];
  alignas(8) char bytes[limits::output_bytes];
};

/// The defaults are those of a free frame, which the quick path relies on.
struct alignas(256) Frame {
  /// Set in `epoch` unless the frame holds nothing but a site and one observer's state.
  static constexpr std::uint64_t general = 1;
  /// Set in `epoch` if it holds only those and a weight.
  static constexpr std::uint64_t weighted = 2;

  Frame() noexcept {}  // Not defaulted: only this class may make a Call.

  Call call;

  /// Whose pool the frame belongs to.
  ThreadState* thread = nullptr;
  /// Synchronous frames form one chain: the open ones, innermost last, and then the free ones.
  /// Async frames use `next` for their free lists.
  Frame* previous = nullptr;
  Frame* next = nullptr;
  /// In which the observers were chosen.
  std::atomic<std::uint64_t> epoch{0};
  Entry first{};

  std::atomic<std::uint8_t> entry_count{1};
  /// Closed by another thread, which may not touch the chain. The owner unlinks it later.
  std::atomic<bool> abandoned{false};
  bool is_async = false;
  /// Stands for a ContextGuard, not for a scope.
  bool is_context = false;
  /// Must stay open even if nobody observes it, to tell the scopes inside that their tree has
  /// begun.
  bool is_root = false;
  /// Whether observers see different things: weights, ids, inputs or outputs.
  bool is_personal = false;
  std::uint8_t index = 0;
  std::uint8_t output_count = 0;
  std::uint16_t output_bytes = 0;
  /// The flags of all entries together.
  std::uint32_t flags = 0;
  /// The random number that decides on the whole tree, or 0 outside one.
  std::uint64_t tree = 0;
  /// 0 until the scope has started for an observer that needs ids.
  std::uint64_t id = 0;
  ContextData* context = nullptr;
  Frame* outer_held = nullptr;
  Chunk* chunk = nullptr;
  /// The second entry; each further one is Chunk::size on.
  Entry* second = nullptr;

  CallFields& fields() noexcept { return call.fields_; }
  const CallFields& fields() const noexcept { return call.fields_; }
  std::uint32_t size() const noexcept { return entry_count.load(std::memory_order_acquire); }
  std::uint64_t chosen_in() const noexcept { return epoch.load(std::memory_order_relaxed); }
  Entry& entry(std::size_t position) noexcept;
  /// Walks the entries without a multiplication.
  Entry* entry_after(Entry* entry) noexcept;
  const Entry& entry(std::size_t position) const noexcept {
    return const_cast<Frame*>(this)->entry(position);
  }

  /// Shows the call as one observer is to see it.
  void present(const Entry& to, const Argument* arguments, std::size_t inputs,
               std::size_t outputs) noexcept {
    CallFields& shown = fields();
    shown.weight = to.weight;
    shown.id = (to.flags & wants_ids) != 0 ? id : 0;
    shown.parent_id = (to.flags & wants_ids) != 0 ? to.parent_id : 0;
    shown.arguments = arguments;
    shown.input_count = static_cast<std::uint8_t>(inputs);
    shown.output_count = static_cast<std::uint8_t>(outputs);
    shown.plain = shown.kind == Kind::scope && shown.name == nullptr && inputs + outputs == 0 &&
                  to.weight == 1;
  }

  /// Makes a free frame a sample for one observer, which wants no ids.
  void weigh(double weight) noexcept {
    fields().weight = first.weight = weight;
    fields().plain = false;
    first.flags = 0;
    is_personal = true;
  }

  /// Back to a free frame. Its entries must have been cleared.
  void reset() noexcept {
    CallFields& shown = fields();
    shown.kind = Kind::scope;
    shown.name = nullptr;
    shown.plain = true;
    if (is_personal) {
      shown.weight = 1;
      shown.id = shown.parent_id = id = 0;
      shown.input_count = shown.output_count = output_count = 0;
      output_bytes = 0;
    }
    entry_count.store(1, std::memory_order_relaxed);
    is_context = is_root = is_personal = false;
    tree = 0;
  }
};

/// Room for the most that a frame can ever need, so that a new observer costs no thread an
/// allocation. Only the first page is touched until a rarer feature is used, and each feature's
/// room is contiguous.
struct Chunk {
  static constexpr std::size_t size = 15;

  Frame frames[size];
  Chunk* next = nullptr;
  char names[size][limits::dynamic_name_bytes + 1];
  Entry more_entries[(most_seats - 1) * size];
  Outputs& outputs(std::size_t index) noexcept {
    return reinterpret_cast<Outputs*>(output_room)[index];
  }
  alignas(Outputs) unsigned char output_room[size * sizeof(Outputs)];
};

static_assert(sizeof(Frame) == 256);
static_assert(limits::depth % Chunk::size == 0);

inline Entry& Frame::entry(std::size_t position) noexcept {
  return position == 0 ? first : second[(position - 1) * Chunk::size];
}

inline Entry* Frame::entry_after(Entry* entry) noexcept {
  return entry == &first ? second : entry + Chunk::size;
}

}  // namespace detail
RECFN_NAMESPACE_END
