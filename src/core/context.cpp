// Capturing a context, and entering one. A context in effect is a frame on the thread's stack, so
// the search for a parent stops at it, and scopes inherit its tree.
#include <recfn/context.hpp>
#include <recfn/uncounted_allocations.hpp>

#include <algorithm>
#include <memory>
#include <new>

#include "core/context_data.hpp"
#include "core/failures.hpp"
#include "core/quiescence.hpp"
#include "core/thread_events.hpp"
#include "core/thread_state.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

ContextData* retain(ContextData* data) noexcept {
  if (data != nullptr) data->references.fetch_add(1, std::memory_order_relaxed);
  return data;
}

void release_context(ContextData* data) noexcept {
  if (data != nullptr && data->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete data;
}

// Visits the scopes of one frame that have ids, as (observer, id), until `visit` returns true.
template <class Visit>
bool any_parent_in(const Frame& frame, Visit& visit) {
  if (frame.context != nullptr) {
    for (const ContextData::Parent& parent : frame.context->parents) {
      if (visit(parent.observer, parent.id)) return true;
    }
  }
  return frame.id != 0 && frame.any_owed([&](const StartedObserver& observer) {
    ObserverSlot* slot = observer.slot.load(std::memory_order_relaxed);
    const std::uint64_t since = slot->ends_since.load();
    return (observer.flags & wants_ids) != 0 && since <= frame.epoch &&
           visit({slot, since}, frame.id);
  });
}

// The same from a frame outwards, up to and including the innermost context.
template <class Visit>
void for_each_parent(const Frame* frame, Visit& visit) {
  while (frame != nullptr && !any_parent_in(*frame, visit) && !frame->is_context) {
    frame = frame->previous;
  }
}

void collect_observers(const ThreadState& thread, ThreadObservers& observers) noexcept {
  const auto add_all = [&](const ThreadObservers& from) {
    for (const ObserverRef& observer : from) {
      if (!observer.alive() || observers.contains(observer)) continue;
      if (!observers.add(observer)) return note(Failure::context_too_full);
    }
  };
  if (thread.context != nullptr) add_all(thread.context->observers);
  add_all(thread.own);
}

void collect_parents(const ThreadState& thread, const Frame* async,
                     std::vector<ContextData::Parent>& parents) {
  auto add_nearest = [&](const ObserverRef& observer, std::uint64_t id) {
    const auto known = [&](const ContextData::Parent& parent) {
      return parent.observer == observer;
    };
    if (observer.alive() && std::none_of(parents.begin(), parents.end(), known)) {
      parents.push_back({observer, id});
    }
    return false;
  };
  if (async != nullptr) any_parent_in(*async, add_nearest);
  for_each_parent(thread.frames.top, add_nearest);
}

ContextData* capture(const Frame* async) noexcept {
  ThreadWords& words = thread_words();
  ThreadState* thread = async != nullptr ? attach_thread(words) : words.state;
  if (thread == nullptr || (async == nullptr && thread->frames.empty() && thread->own.empty())) {
    return nullptr;
  }
  const UncountedAllocations not_counted;
  try {
    ThreadObservers observers;
    std::vector<ContextData::Parent> parents;
    collect_observers(*thread, observers);
    collect_parents(*thread, async, parents);
    const std::uint64_t root_draw = (async != nullptr ? async : thread->frames.top)->root_draw;
    const bool told =
        !thread->frames.empty() && !words.disabled && has_thread_event_listener(words, root_draw);
    if (observers.empty() && parents.empty() && root_draw == 0 && !told) return nullptr;

    auto* data =
        new ContextData{{1}, told ? thread->new_id() : 0, root_draw, observers, std::move(parents)};
    if (told) send_thread_event(words, ThreadEvent::Type::context_captured, data->id, root_draw);
    return data;
  } catch (const std::bad_alloc&) {
    note(Failure::context_lost);
    return nullptr;
  }
}

// Returns whether the thread's observers may have changed.
bool put_in_effect(ThreadState& thread, const ContextData* context) noexcept {
  const auto carries = [](const ContextData* data) { return data && !data->observers.empty(); };
  const bool changed = carries(thread.context) || carries(context);
  thread.context = context;
  if (changed) thread.plan.epoch = 0;
  return changed;
}

void tell_of_use(const Frame& frame, ThreadEvent::Type type) noexcept {
  if (frame.context != nullptr && frame.context->id != 0) {
    send_thread_event(thread_words(), type, frame.context->id, frame.root_draw);
  }
}

Frame* push_context_frame(ThreadState& thread, ContextData* data) noexcept {
  const Busy busy(thread.hazards[0]);
  Frame* frame = thread.frames.push(thread);
  if (frame == nullptr) return nullptr;
  frame->reset();
  frame->is_context = frame->starts_tree = true;
  frame->context = retain(data);
  frame->root_draw = data != nullptr ? data->root_draw : 0;
  stop_skipping_tree(thread_words());
  if (put_in_effect(thread, data)) void_ticket(thread_words());
  return frame;
}

}  // namespace

std::uint64_t find_parent(const Frame* innermost, const ObserverSlot& slot) noexcept {
  std::uint64_t found = 0;
  auto match = [&](const ObserverRef& candidate, std::uint64_t id) {
    if (candidate.slot == &slot && candidate.alive()) found = id;
    return found != 0;
  };
  for_each_parent(innermost, match);
  return found;
}

void remove_context_frame(ThreadState& thread, Frame& frame) noexcept {
  ContextData* data = std::exchange(frame.context, nullptr);
  thread.frames.remove(frame);
  const Frame* next = thread.frames.top;
  while (next != nullptr && !next->is_context) next = next->previous;
  if (put_in_effect(thread, next != nullptr ? next->context : nullptr)) void_ticket(thread_words());
  release_context(data);
}

}  // namespace detail

Context::Context(const Context& other) noexcept : data_(detail::retain(other.data_)) {}

Context::~Context() { detail::release_context(data_); }

Context Context::current() noexcept { return Context(detail::capture(nullptr)); }

Context Context::inside(const AsyncRecordFunction& scope) noexcept {
  return Context(detail::capture(scope.frame()));
}

ContextGuard::ContextGuard(const Context& context) noexcept {
  detail::ThreadWords& words = detail::thread_words();
  // An empty context still has to hide whatever is open.
  if (context.data_ == nullptr && (words.state == nullptr || words.state->frames.empty())) return;
  if (detail::inside_callback()) return;
  if (detail::ThreadState* thread = detail::attach_thread(words)) {
    frame_ = detail::push_context_frame(*thread, context.data_);
  }
  if (frame_ == nullptr) {
    detail::note(detail::Failure::context_lost);
  } else {
    detail::tell_of_use(*frame_, ThreadEvent::Type::context_entered);
  }
}

ContextGuard::~ContextGuard() {
  if (frame_ == nullptr) return;
  detail::ThreadState& thread = *frame_->thread;
  detail::Hazard* hazard = thread.is_mine() ? detail::free_hazard(thread) : nullptr;
  if (hazard == nullptr) {
    detail::abandon_frame(*frame_);
    return;
  }
  detail::tell_of_use(*frame_, ThreadEvent::Type::context_left);
  const detail::Busy busy(*hazard);
  thread.remove(*frame_);
}

RECFN_NAMESPACE_END
