#include "core/thread_state.hpp"

#include <algorithm>
#include <mutex>
#include <new>

#include "core/registry.hpp"
#include "core/thread_events.hpp"
#include "platform/memory.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// Owns the states of threads that a fork left behind, which may have been stopped at any point.
constexpr std::uintptr_t lost_in_fork = 1;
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

// A state with frames still open waits until other threads have closed them all.
void vacate(ThreadState& thread) noexcept {
  const bool reusable = thread.frames.empty();
  thread.owner.store(0);
  if (reusable || thread.frames.has_abandoned()) advertise(thread);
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
      const auto bit = static_cast<std::uint32_t>(__builtin_ctzll(bits));
      vacancies[word].fetch_and(~(std::uint64_t{1} << bit));
      ThreadState* thread = thread_at(word * 64 + bit);
      if (claim(*thread)) return thread;
    }
  }
  return nullptr;
}

ThreadState* make_state() noexcept {
  void* pages = platform::allocate_pages(sizeof(ThreadState));
  if (pages == nullptr) return nullptr;
  std::uint32_t index = states_made.load();
  do {
    if (index == limits::threads) {
      platform::free_pages(pages, sizeof(ThreadState));
      return nullptr;
    }
  } while (!states_made.compare_exchange_weak(index, index + 1));

  auto* thread = new (pages) ThreadState;
  thread->index = index;
  thread->owner.store(platform::thread_token(), std::memory_order_relaxed);
  all_states[index].store(thread);
  return thread;
}

void take_thread_id(ThreadState& thread) noexcept {
  thread.thread_id = platform::thread_id();
  thread.frames.any_frame([&](Frame& frame) {
    if (!frame.is_async) thread.sign(frame);
    return false;
  });
}

void on_thread_exit(void* state) {
  ThreadWords& words = thread_words;
  if (++words.exit_rounds < last_exit_round && exit_hook.arm(state)) return;

  auto& thread = *static_cast<ThreadState*>(state);
  // A thread that ends without unwinding may still be marked as inside a callback.
  for (Hazard& hazard : thread.hazards) hazard.store(nullptr, std::memory_order_release);
  send_thread_event(words, ThreadEvent::Type::exiting);

  words.exit_rounds = last_exit_round;
  words.disabled = true;
  void_ticket(words);
  words.state = nullptr;
  thread.remove_abandoned();
  thread.own.clear();
  thread.named = false;
  thread.held = nullptr;
  thread.view.epoch = 0;
  vacate(thread);
}

void forget_other_thread(ThreadState& thread) noexcept {
  thread.owner.store(lost_in_fork);
  for (Hazard& hazard : thread.hazards) hazard.store(nullptr);
  thread.frames.any_frame([](Frame& frame) {
    for (std::uint32_t i = 0; !frame.is_async && i < frame.size(); ++i) {
      frame.entry(i).record.store(nullptr);
    }
    return false;
  });
}

void in_forked_child() {
  ThreadWords& words = thread_words;
  for (std::uint32_t index = 0; index < thread_count(); ++index) {
    ThreadState* thread = thread_at(index);
    if (thread != nullptr && thread != words.state && thread->owner.load() != 0) {
      forget_other_thread(*thread);
    }
  }
  if (words.state != nullptr) take_thread_id(*words.state);
  void_ticket(words);
  words.random = platform::entropy();
  Registry::after_fork_in_child();
}

// Hooks that come first lock last and unlock first, so the host's own may use the registry. An
// early key is also one that the C library stores without allocating.
__attribute__((constructor(101))) void prepare_threads_on_load() { prepare_threads(); }

}  // namespace

bool prepare_threads() noexcept {
  static std::once_flag once;
  static bool prepared = false;
  std::call_once(once, [] {
    prepared = exit_hook.create(&on_thread_exit) &&
               platform::add_fork_hooks(&Registry::before_fork, &Registry::after_fork_in_parent,
                                        &in_forked_child);
  });
  return prepared;
}

ThreadState* attach_thread(ThreadWords& words) noexcept {
  if (words.state != nullptr || words.exit_rounds >= last_exit_round) return words.state;

  // The thread cannot be marked busy yet, and the host's allocator may have guards of its own.
  const EnabledGuard unobserved(false);
  if (words.state != nullptr) return words.state;  // A signal handler came first.
  ThreadState* thread = reuse_state();
  if (thread == nullptr) thread = make_state();
  if (thread == nullptr) return nullptr;
  if (!exit_hook.arm(thread)) {
    vacate(*thread);
    return nullptr;
  }
  take_thread_id(*thread);
  return words.state = thread;
}

void abandon_frame(Frame& frame) noexcept {
  ThreadState& thread = *frame.thread;
  thread.frames.abandon(frame);
  if (thread.owner.load() == 0) advertise(thread);
}

std::uint32_t thread_count() noexcept { return states_made.load(); }

ThreadState* thread_at(std::uint32_t index) noexcept { return all_states[index].load(); }

}  // namespace detail
RECFN_NAMESPACE_END
