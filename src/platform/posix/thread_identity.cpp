// POSIX gives threads neither numbers nor names, though most systems add the names.
#include <pthread.h>

#include <atomic>

#include "base/errno_keeper.hpp"
#include "platform/posix/call_stack.hpp"
#include "platform/posix/loading.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

// The first to ask, which is the one that loads the library, gets the id of the process, as viewers
// expect of a main thread. So does the thread of a forked child.
std::uint32_t thread_id() noexcept {
  static std::atomic<std::uint32_t> given{0};
  thread_local std::uint32_t id = 0;
  thread_local std::uint32_t given_in = 0;
  const std::uint32_t process = process_id();
  if (given_in == process) return id;
  const std::uint32_t number = given_in == 0 ? given.fetch_add(1) : 0;
  constexpr std::uint32_t above_other_ids = 1U << 30;
  id = number == 0 ? process : above_other_ids + (process * 4096 + number) % above_other_ids;
  given_in = process;
  return id;
}

bool is_main_thread() noexcept {
  thread_id();  // So that this thread is the first to ask.
#ifdef __APPLE__
  return ::pthread_main_np() == 1;
#else
  return was_loaded_before_main();
#endif
}

void read_own_thread_name(char* name) noexcept {
  name[0] = '\0';
#if defined(__APPLE__) || defined(_GNU_SOURCE)
  const base::ErrnoKeeper keeper;
  ::pthread_getname_np(::pthread_self(), name, os_thread_name_bytes);
#endif
}

void set_own_thread_name([[maybe_unused]] const char* name) noexcept {
#if defined(__APPLE__)
  ::pthread_setname_np(name);
#elif defined(_GNU_SOURCE)
  ::pthread_setname_np(::pthread_self(), name);
#endif
}

std::string_view read_thread_name(std::uint32_t, char (&)[16]) noexcept { return {}; }

}  // namespace platform
RECFN_NAMESPACE_END
