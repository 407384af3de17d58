#include "core/quiescence.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

template <class Test>
bool any_thread(Test test) noexcept {
  for (std::uint32_t index = 0; index < thread_count(); ++index) {
    const ThreadState* thread = thread_at(index);
    if (thread != nullptr && test(*thread)) return true;
  }
  return false;
}

}  // namespace

std::atomic<bool> fences_needed{false};

bool is_announced(const Record& record) noexcept {
  return any_thread([&](const ThreadState& thread) {
    return std::any_of(std::begin(thread.hazards), std::end(thread.hazards),
                       [&](const Hazard& hazard) { return hazard.load() == &record; });
  });
}

bool has_open_scope(const ObserverRef& observer) noexcept {
  return any_thread([&](const ThreadState& thread) {
    return thread.frames.any_frame([&](const Frame& frame) {
      for (std::uint32_t i = 0; i < frame.size(); ++i) {
        // Pairs with Entry::clear(), and with the stores that publish an entry after its epoch.
        if (frame.entry(i).record.load(std::memory_order_acquire) == observer.record &&
            frame.chosen_in() >= observer.born) {
          return true;
        }
      }
      return false;
    });
  });
}

}  // namespace detail
RECFN_NAMESPACE_END
