#include "core/thread_state.hpp"

#include <algorithm>
#include <mutex>
#include <new>

#include "base/atomic_access.hpp"
#include "base/bits.hpp"
#include "core/registry.hpp"
#include "core/thread_events.hpp"
#include "platform/fork.hpp"
#include "platform/memory.hpp"
#include "platform/process.hpp"
#include "platform/static_tls.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

// Not initial-exec: see platform/static_tls.hpp. It is `used` by name there.
RECFN_DETAIL_ATTRIBUTE(used) RECFN_THREAD_LOCAL ThreadWords recfn_thread_words;

namespace {

// Above the ids that Linux gives to threads.
constexpr std::uint32_t first_fiber_id = 1U << 22;
// The state outlasts the first round of thread-specific destructors, so that their guards work.
constexpr std::uint8_t last_exit_round = 2;

std::atomic<ThreadState*> all_states[limits::threads];
std::atomic<std::uint32_t> states_made{0};
// One bit for each state that may be free. They are hints: a claim is made on `owner`.
std::atomic<std::uint64_t> vacancies[limits::threads / 64];
platform::ThreadExitHook exit_hook;

void advertise(const ThreadState& thread) noexcept {
  vacancies[thread.index / 64].fetch_or(std::uint64_t{1} << (thread.index % 64));
}

bool claim(ThreadState& thread) noexcept {
  std::uintptr_t nobody = 0;
  if (!thread.owner.compare_exchange_strong(nobody, platform::thread_token())) return false;
  thread.remove_abandoned();
  if (thread.frames.empty()) return true;
  vacate(thread);
  return false;
}

ThreadState* reuse_state() noexcept {
  const std::uint32_t words = (thread_count() + 63) / 64;
  for (std::uint32_t word = 0; word < words; ++word) {
    for (std::uint64_t bits = vacancies[word].load(); bits != 0; bits &= bits - 1) {
      const std::uint32_t bit = base::lowest_bit(bits);
      vacancies[word].fetch_and(~(std::uint64_t{1} << bit));
      ThreadState* thread = thread_at(word * 64 + bit);
      if (claim(*thread)) return thread;
    }
  }
  return nullptr;
}

ThreadState* make_state() noexcept {
  constexpr std::size_t place_in_page = 0xC00;  // See Chunk.
  constexpr std::size_t bytes = place_in_page + sizeof(ThreadState);
  auto* pages = static_cast<char*>(platform::allocate_pages(bytes));
  if (pages == nullptr) return nullptr;
  std::uint32_t index = states_made.load();
  do {
    if (index == limits::threads) {
      platform::free_pages(pages, bytes);
      return nullptr;
    }
  } while (!states_made.compare_exchange_weak(index, index + 1));

  auto* thread = new (pages + place_in_page) ThreadState;
  thread->index = index;
  thread->owner.store(platform::thread_token(), std::memory_order_relaxed);
  all_states[index].store(thread);
  return thread;
}

void set_thread_id(ThreadState& thread, std::uint32_t id) noexcept {
  if (std::exchange(thread.thread_id, id) == id) return;
  // Async frames may be with other threads, and are signed as they are taken.
  Frame* frame = thread.frames.top;
  while (frame->previous != nullptr) frame = frame->previous;
  for (; frame != nullptr; frame = frame->next) thread.sign(*frame);
}

// macOS frees a thread's variables before each round, and makes new ones when they are asked for.
void find_lost_state(ThreadWords& words) noexcept {
  any_thread([&](ThreadState& thread) {
    if (thread.owner.load() == platform::thread_token()) words.state = &thread;
    return words.state != nullptr;
  });
  words.exit_rounds = last_exit_round;
}

void on_thread_exit(void* argument) {
  ThreadWords& words = thread_words();
  if (words.state == nullptr && !words.has_swapped_scopes) find_lost_state(words);
  if (words.has_swapped_scopes) attach_thread(words);  // To tell observers of the exit.
  if (++words.exit_rounds < last_exit_round && exit_hook.arm(argument)) return;

  ThreadState* thread = words.state;
  if (thread != nullptr) {
    // A thread that ends without unwinding may still be marked as inside a callback.
    for (Hazard& hazard : thread->hazards) hazard.store(nullptr, std::memory_order_release);
    send_thread_event(words, ThreadEvent::Type::exiting);
  }
  words.exit_rounds = last_exit_round;
  recfn_enable_thread(false);
  words.state = nullptr;
  if (thread != nullptr) vacate(*thread);
}

void forget_other_thread(ThreadState& thread) noexcept {
  thread.owner.store(ThreadState::lost_in_fork);
  for (Hazard& hazard : thread.hazards) hazard.store(nullptr);
  thread.frames.any_frame([](Frame& frame) {
    return !frame.is_async() && frame.any_owed([](StartedObserver& observer) {
      observer.owed.store(false);
      return false;
    });
  });
}

void in_forked_child() {
  ThreadWords& words = thread_words();
  any_thread([&](ThreadState& thread) {
    const bool has_thread = thread.owner.load() > ThreadState::lost_in_fork;
    if (has_thread && &thread != words.state) forget_other_thread(thread);
    return false;
  });
  if (words.state != nullptr) set_thread_id(*words.state, platform::thread_id());
  void_ticket(words);
  words.random = platform::entropy();
  Registry::after_fork_in_child();
}

}  // namespace

bool prepare_threads() noexcept {
  static std::once_flag once;
  static bool prepared = false;
  std::call_once(once, [] {
    std::intptr_t descriptor = 0;
    RECFN_LOAD_TLS_DESCRIPTOR(recfn_thread_words, descriptor);
    thread_words_offset = platform::static_tls_offset(&thread_words(), descriptor);
    base::store<base::relaxed>(recfn_guards.ticket_offset, thread_words_offset.load());
    prepared = exit_hook.create(&on_thread_exit) && platform::prepare_for_forks();
    platform::listen_to_forks_for_good<in_forked_child>();
  });
  return prepared;
}

ThreadState* attach_thread(ThreadWords& words) noexcept {
  if (words.state != nullptr || words.exit_rounds >= last_exit_round) return words.state;

  // The thread cannot be marked busy yet, and the host's allocator may have guards of its own.
  const EnabledGuard unobserved(false);
  if (words.state != nullptr) return words.state;  // A signal handler came first.
  if (!exit_hook.arm(&words)) return nullptr;
  ThreadState* thread = reuse_state();
  if (thread == nullptr) thread = make_state();
  if (thread == nullptr) return nullptr;
  thread->attached_by = platform::thread_token();
  // The state that has the thread's own id may be set aside.
  set_thread_id(*thread,
                words.has_swapped_scopes ? first_fiber_id + thread->index : platform::thread_id());
  return words.state = thread;
}

void adopt(ThreadWords& words, ThreadState& thread) noexcept {
  exit_hook.arm(&words);
  thread.owner.store(platform::thread_token());
  words.state = &thread;
}

// A state with frames still open waits until other threads have closed them all.
void vacate(ThreadState& thread) noexcept {
  thread.remove_abandoned();
  thread.own.clear();
  thread.named = false;
  thread.pending = nullptr;
  thread.plan.epoch = 0;
  const bool reusable = thread.frames.empty();
  thread.owner.store(0);
  if (reusable || thread.frames.has_abandoned()) advertise(thread);
}

void abandon_frame(Frame& frame) noexcept {
  ThreadState& thread = *frame.thread;
  thread.frames.abandon(frame);
  if (thread.owner.load() == 0) advertise(thread);
  raise_epoch();  // Brings the owner to prepare_thread().
}

std::uint32_t thread_count() noexcept { return states_made.load(); }

ThreadState* thread_at(std::uint32_t index) noexcept { return all_states[index].load(); }

}  // namespace detail

std::uint32_t current_thread_index() noexcept {
  const detail::ThreadState* thread = detail::thread_words().state;
  return thread != nullptr ? thread->index : UINT32_MAX;
}

RECFN_NAMESPACE_END

int recfn_enable_thread(int enabled) noexcept {
  recfn::detail::ThreadWords& words = recfn::detail::thread_words();
  const bool was_disabled = std::exchange(words.disabled, enabled == 0);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  void_ticket(words);
  return was_disabled ? 0 : 1;
}
