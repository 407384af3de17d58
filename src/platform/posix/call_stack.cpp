#include "platform/call_stack.hpp"

#include <malloc.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <iterator>

#include "base/errno_keeper.hpp"
#include "platform/call_instruction.hpp"

extern "C" __attribute__((weak, visibility("default"))) void* __libc_malloc(std::size_t);

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

bool any_caller(int frames, bool (*test)(_Unwind_Context*)) noexcept {
  struct Search {
    int frames_left;
    bool (*test)(_Unwind_Context*);
    bool found;
  } search{frames, test, false};
  const base::ErrnoKeeper keeper;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* context) {
        Search& self = *static_cast<Search*>(context);
        self.found = self.test(frame);
        return self.found || --self.frames_left == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

bool was_interrupted(_Unwind_Context* frame) {
  int interrupted = 0;
  _Unwind_GetIPInfo(frame, &interrupted);
  return interrupted != 0;
}

template <class Function>
std::uintptr_t address_of(Function* function) noexcept {
  // Volatile, or the compiler takes two names for two functions.
  const volatile auto address = reinterpret_cast<std::uintptr_t>(function);
  return address;
}

bool locks_heap(std::uintptr_t function) noexcept {
  const std::uintptr_t entries[] = {address_of(&::malloc),        address_of(&::calloc),
                                    address_of(&::realloc),       address_of(&::free),
                                    address_of(&::memalign),      address_of(&::posix_memalign),
                                    address_of(&::aligned_alloc), address_of(&::fork)};
  return std::find(std::begin(entries), std::end(entries), function) != std::end(entries);
}

bool loaded_before_main = false;

// The loader calls it from five frames at most, and dlopen from over a dozen.
__attribute__((constructor(101))) void note_how_it_is_loaded() {
  static int frames = 0;
  loaded_before_main = !any_caller(16, [](_Unwind_Context*) { return ++frames == 10; });
}

}  // namespace

bool was_loaded_before_main() noexcept { return loaded_before_main; }

bool in_signal_handler() noexcept { return any_caller(64, was_interrupted); }

bool caller_may_hold_heap() noexcept {
  // The unwinder may need more room than such a stack has.
  stack_t signal_stack{};
  if (::sigaltstack(nullptr, &signal_stack) == 0 && (signal_stack.ss_flags & SS_ONSTACK) != 0)
    return true;
  return any_caller(128, [](_Unwind_Context* frame) {
    // A tail call leaves no frame, and the cold part of a function has a start of its own.
    return was_interrupted(frame) || locks_heap(_Unwind_GetRegionStart(frame)) ||
           locks_heap(function_called_before(_Unwind_GetIP(frame)));
  });
}

bool has_replaced_allocator() noexcept {
  return address_of(&::malloc) != address_of(&__libc_malloc);
}

bool in_daemon_call() noexcept {
  return any_caller(8, [](_Unwind_Context* frame) {
    return _Unwind_GetRegionStart(frame) == reinterpret_cast<std::uintptr_t>(&::daemon);
  });
}

}  // namespace platform
RECFN_NAMESPACE_END
