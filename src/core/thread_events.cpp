#include "core/thread_events.hpp"

#include <cstring>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"
#include "base/utf8.hpp"
#include "core/failures.hpp"
#include "core/quiescence.hpp"
#include "core/thread_state.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

template <class Visit>
void for_each_listener(ThreadWords& words, std::uint64_t root_draw, Visit visit) noexcept {
  ThreadState& thread = *words.state;
  const std::uint64_t epoch = published_epoch();
  if (epoch == 0 || thread.is_busy()) return;
  const Busy busy(thread.hazards[0]);
  update_plan(words, epoch);
  for (const PlannedObserver& observer : thread.plan) {
    if ((observer.flags & has_thread_events) != 0 &&
        (root_draw == 0 || observer.keeps_tree(root_draw))) {
      visit(*observer.slot, thread.plan.checked_epoch);
    }
  }
}

ThreadState* named_thread() noexcept {
  return thread_words().state != nullptr || prepare_threads() ? attach_thread(thread_words())
                                                              : nullptr;
}

}  // namespace

void send_thread_event(ThreadWords& words, ThreadEvent::Type type, std::uint64_t context_id,
                       std::uint64_t root_draw) noexcept {
  ThreadState& thread = *words.state;
  const ThreadEvent event{type, thread.thread_id, thread.index, context_id, thread.named};
  for_each_listener(words, root_draw, [&](ObserverSlot& slot, std::uint64_t epoch) {
    const base::ErrnoKeeper keeper;
    const base::CancellationShield shield;
    if (!still_starts(thread.hazards[0], &slot, epoch)) return;
    try {
      slot.spec.on_thread_event(event);
    } catch (...) {
      absorb_exception(slot, "an event of the thread", thread_name());
    }
  });
}

bool has_thread_event_listener(ThreadWords& words, std::uint64_t root_draw) noexcept {
  bool found = false;
  for_each_listener(words, root_draw, [&](ObserverSlot&, std::uint64_t) { found = true; });
  return found;
}

}  // namespace detail

void set_thread_name(std::string_view name) noexcept {
  detail::ThreadState* thread = detail::named_thread();
  if (thread == nullptr) return;
  name = base::cut_text(name, limits::thread_name_bytes);
  // It may be a view that thread_name() gave.
  if (!name.empty()) std::memmove(thread->name, name.data(), name.size());
  thread->name[name.size()] = '\0';
  thread->named = !name.empty();
  detail::send_thread_event(detail::thread_words(), ThreadEvent::Type::renamed);
}

std::string_view thread_name() noexcept {
  detail::ThreadState* thread = detail::named_thread();
  if (thread == nullptr) return "";
  static_assert(sizeof thread->name >= platform::os_thread_name_bytes);
  if (!thread->named) platform::read_own_thread_name(thread->name);
  return thread->name;
}

RECFN_NAMESPACE_END
