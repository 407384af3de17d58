#include "core/thread_events.hpp"

#include <cstring>

#include "core/failures.hpp"
#include "core/quiescence.hpp"
#include "core/text.hpp"
#include "core/thread_state.hpp"
#include "platform/errno_keeper.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

template <class Visit>
void for_each_listener(ThreadWords& words, std::uint64_t tree, Visit visit) noexcept {
  ThreadState& thread = *words.state;
  const std::uint64_t epoch = global_word.epoch.load();
  if (epoch == 0 || thread.is_busy()) return;
  const Busy busy(thread.hazards[0]);
  update_view(words, epoch);
  for (const Seat& seat : thread.view) {
    if ((seat.flags & has_thread_events) != 0 && (tree == 0 || seat.keeps_tree(tree))) {
      visit(*seat.record, epoch);
    }
  }
}

ThreadState* named_thread() noexcept {
  return thread_words.state != nullptr || prepare_threads() ? attach_thread(thread_words) : nullptr;
}

}  // namespace

void send_thread_event(ThreadWords& words, ThreadEvent::Type type, std::uint64_t context_id,
                       std::uint64_t tree) noexcept {
  ThreadState& thread = *words.state;
  const ThreadEvent event{type, thread.thread_id, thread.index, context_id, thread.named};
  for_each_listener(words, tree, [&](Record& record, std::uint64_t epoch) {
    const platform::ErrnoKeeper keeper;
    const platform::CancellationShield shield;
    announce(thread.hazards[0], &record);
    if (!record.starts_in(epoch)) return;
    try {
      record.spec.on_thread_event(event);
    } catch (...) {
      absorb_exception(record, "an event of the thread", thread_name());
    }
  });
}

bool has_thread_event_listener(ThreadWords& words, std::uint64_t tree) noexcept {
  bool found = false;
  for_each_listener(words, tree, [&](Record&, std::uint64_t) { found = true; });
  return found;
}

}  // namespace detail

void set_thread_name(std::string_view name) noexcept {
  detail::ThreadState* thread = detail::named_thread();
  if (thread == nullptr) return;
  name = detail::cut_text(name, limits::thread_name_bytes);
  // It may be a view that thread_name() gave.
  if (!name.empty()) std::memmove(thread->name, name.data(), name.size());
  thread->name[name.size()] = '\0';
  thread->named = !name.empty();
  detail::send_thread_event(detail::thread_words, ThreadEvent::Type::renamed);
}

std::string_view thread_name() noexcept {
  detail::ThreadState* thread = detail::named_thread();
  if (thread == nullptr) return "";
  static_assert(sizeof thread->name >= platform::os_thread_name_bytes);
  if (!thread->named) platform::read_own_thread_name(thread->name);
  return thread->name;
}

RECFN_NAMESPACE_END
