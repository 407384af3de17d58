#include "platform/call_stack.hpp"

#include <unistd.h>
#include <unwind.h>

#include <cstdint>

#include "base/errno_keeper.hpp"
#include "platform/call_instruction.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

template <class Test>
bool any_caller(int frames, Test test) noexcept {
  struct Search {
    int frames_left;
    Test test;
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

bool loaded_before_main = false;

// The loader calls it from five frames at most, and dlopen from over a dozen.
__attribute__((constructor(101))) void note_how_it_is_loaded() {
  static int frames = 0;
  loaded_before_main = !any_caller(16, [](_Unwind_Context*) { return ++frames == 10; });
}

}  // namespace

bool was_loaded_before_main() noexcept { return loaded_before_main; }

bool in_signal_handler() noexcept {
  return any_caller(64, [](_Unwind_Context* frame) {
    int interrupted = 0;
    _Unwind_GetIPInfo(frame, &interrupted);
    return interrupted != 0;
  });
}

bool is_called_from(bool (*test)(std::uintptr_t) noexcept) noexcept {
  // A tail call leaves no frame, and the cold part of a function has a start of its own.
  return any_caller(128, [test](_Unwind_Context* frame) {
    return test(_Unwind_GetRegionStart(frame)) ||
           test(function_called_before(_Unwind_GetIP(frame)));
  });
}

bool in_daemon_call() noexcept {
  return any_caller(8, [](_Unwind_Context* frame) {
    return _Unwind_GetRegionStart(frame) == reinterpret_cast<std::uintptr_t>(&::daemon);
  });
}

}  // namespace platform
RECFN_NAMESPACE_END
