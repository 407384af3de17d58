// The library's one thread-local object.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstdint>

#include "core/epoch.hpp"
#include "platform/static_tls.hpp"
#include "platform/thread_local.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

struct ThreadState;

/// Written only by its own thread, and by that thread's signal handlers.
struct ThreadWords {
  /// Guards read this; see recfn_guard_state.
  std::uint64_t ticket;
  /// The epoch for which the thread has a plan, and a ticket that runs out at a sample; else 0.
  std::uint64_t ready_epoch;
  ThreadState* state;
  /// The ticket as it was set.
  std::uint64_t full_ticket;
  std::uint64_t random;  // Zero until seeded.
  bool disabled;
  /// The ticket is skipping a whole tree.
  bool skips_tree;
  bool has_swapped_scopes;
  std::uint8_t exit_rounds;
  /// The observers that it adds stop in a forked child, where nobody would remove them.
  bool serves_attached_tool;
};

#ifdef RECFN_TOKEN_IS_THREAD_POINTER
extern "C" __attribute__((visibility("hidden"))) __thread ThreadWords recfn_thread_words;
#else
extern RECFN_THREAD_LOCAL ThreadWords recfn_thread_words;
#endif

/// As recfn_guards.ticket_offset, which the library would have to reach through a pointer.
inline std::atomic<std::intptr_t> thread_words_offset{0};

RECFN_DETAIL_INLINE ThreadWords& thread_words() noexcept {
  const std::intptr_t offset = thread_words_offset.load(std::memory_order_relaxed);
  if (!platform::may_have_static_tls || RECFN_DETAIL_UNLIKELY(offset == 0))
    return platform::own_copy(recfn_thread_words);
  return *reinterpret_cast<ThreadWords*>(platform::thread_token() + offset);
}

/// Does what a guard's own test of the ticket does. False if the ticket has run out.
RECFN_DETAIL_INLINE bool skip_by_ticket(ThreadWords& words, std::uint64_t epoch) noexcept {
  if (words.ticket <= epoch) return false;
  --words.ticket;
  return true;
}

/// Also counts the calls that the old ticket skipped.
void set_ticket(ThreadWords& words, std::uint64_t ticket) noexcept;

/// Has the thread's next guard call prepare_thread().
void void_ticket(ThreadWords& words) noexcept;

/// The same, after as many calls as a ticket can skip.
inline void skip_for_a_while(ThreadWords& words, std::uint64_t epoch) noexcept {
  words.ready_epoch = 0;
  set_ticket(words, epoch + longest_countdown);
}

/// Call when the thread's tree changes. A plan that samples trees has no countdown to draw.
inline void stop_skipping_tree(ThreadWords& words) noexcept {
  if (!words.skips_tree) return;
  words.skips_tree = false;
  words.ready_epoch = words.full_ticket - longest_countdown;
  set_ticket(words, words.ready_epoch);
}

}  // namespace detail
RECFN_NAMESPACE_END
