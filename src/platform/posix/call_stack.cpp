#include "platform/posix/call_stack.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "platform/linux/raw_stack.hpp"
#include "platform/posix/loading.hpp"

#if defined(RECFN_ON_LINUX) && !defined(__GLIBC__)
#include <sys/auxv.h>

extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[];
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

bool loaded_before_main = false;
bool watches_exit = false;
std::atomic<bool> exits_in_handler{false};

// A shared library's atexit functions are called later, through code that no unwinder gets past.
__attribute__((destructor)) void note_who_exits() {
  if (watches_exit) exits_in_handler.store(in_signal_handler());
}

}  // namespace

void note_how_library_is_loaded() noexcept {
#if defined(__GLIBC__)
  // Its loader gets here in nine frames at most, and dlopen in over a dozen.
  int frames = 0;
  loaded_before_main = !any_caller(16, [&](_Unwind_Context*) { return ++frames == 12; });
#elif defined(RECFN_ON_LINUX)
  // Whether the program's headers follow this module's.
  loaded_before_main = ::getauxval(AT_PHDR) - reinterpret_cast<std::uintptr_t>(__ehdr_start) < 4096;
#endif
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

bool exit_was_called_by_handler() noexcept {
  return exits_in_handler.load() || in_signal_handler();
}

void watch_who_calls_exit() noexcept { watches_exit = true; }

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
