// A fiber's open scopes are a whole ThreadState, with an index of its own. So observers that keep a
// stack for each thread index need to know nothing of fibers.
#include <recfn/scope_stack.hpp>

#include "core/thread_state.hpp"
#include "measures/fibers.hpp"

RECFN_NAMESPACE_BEGIN

using detail::ThreadState;

ScopeStack::~ScopeStack() {
  if (state_ != nullptr) detail::vacate(*state_);
}

void ScopeStack::swap_with_thread() noexcept {
  detail::ThreadWords& words = detail::thread_words();
  ThreadState* outgoing = words.state;
  const bool in_use = outgoing != nullptr && (!outgoing->frames.empty() || outgoing->is_busy());
  const bool is_foreign = outgoing != nullptr && outgoing->attached_by != platform::thread_token();
  if (!in_use && !is_foreign && state_ == nullptr) return;

  const EnabledGuard unobserved(false);
  words.has_swapped_scopes = true;
  words.state = nullptr;
  if (measures::meters_on.load() != 0) {
    if (outgoing != nullptr) measures::set_aside(outgoing->index);
    if (state_ != nullptr) measures::resume(state_->index);
  }
  if (state_ != nullptr) detail::adopt(words, *state_);
  state_ = in_use ? outgoing : nullptr;
  if (outgoing == nullptr) return;

  // These belong to the thread, whichever fiber it runs.
  if (outgoing->named || !outgoing->own.empty()) {
    if (ThreadState* next = detail::attach_thread(words)) {
      std::swap(next->own, outgoing->own);
      std::swap(next->name, outgoing->name);
      std::swap(next->named, outgoing->named);
      next->plan.epoch = outgoing->plan.epoch = 0;
    }
  }
  if (in_use) {
    outgoing->set_aside_by.store(platform::thread_token());
    outgoing->owner.store(ThreadState::set_aside);
  } else {
    detail::vacate(*outgoing);
  }
}

RECFN_NAMESPACE_END
