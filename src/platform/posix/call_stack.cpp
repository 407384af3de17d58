#include "platform/posix/call_stack.hpp"

#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "platform/linux/raw_stack.hpp"
#include "platform/posix/loading.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

bool loaded_before_main = false;

}  // namespace

// The loader gets here in seven frames at most, and dlopen in over a dozen.
void note_how_library_is_loaded() noexcept {
  int frames = 0;
  loaded_before_main = !any_caller(16, [&](_Unwind_Context*) { return ++frames == 12; });
}

bool was_loaded_before_main() noexcept { return loaded_before_main; }

bool in_signal_handler() noexcept {
#if defined(RECFN_ON_LINUX) && !defined(__GLIBC__) && defined(__x86_64__)
  return stack_holds_signal_frame();  // No unwinder gets through musl.
#else
  return any_caller(64, [](_Unwind_Context* frame) {
    int interrupted = 0;
    _Unwind_GetIPInfo(frame, &interrupted);
    return interrupted != 0;
  });
#endif
}

bool in_daemon_call() noexcept {
#ifdef __APPLE__  // It has deprecated daemon().
  return false;
#else
  return any_caller(8, [](_Unwind_Context* frame) {
    return _Unwind_GetRegionStart(frame) == reinterpret_cast<std::uintptr_t>(&::daemon);
  });
#endif
}

}  // namespace platform
RECFN_NAMESPACE_END
