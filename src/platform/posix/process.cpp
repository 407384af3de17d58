#include "platform/process.hpp"

#include <dlfcn.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <cerrno>
#include <cstdlib>

#include "base/system.hpp"
#include "platform/posix/call_stack.hpp"
#include "platform/posix/loading.hpp"

#ifdef __ELF__
// Exists only if the host wrote RECFN_IGNORE_ENVIRONMENT().
extern "C" __attribute__((weak, visibility("default"))) const bool recfn_ignores_environment;
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {

namespace {

std::uint32_t original_process = 0;

}  // namespace

void prepare_process() noexcept {
  note_how_library_is_loaded();
  note_first_stderr();
  prepare_own_threads();
}

std::uint32_t process_id() noexcept {
  return is_process_copy() ? original_process : static_cast<std::uint32_t>(::getpid());
}
bool is_process_copy() noexcept { return original_process != 0; }
void mark_as_copy_of(std::uint32_t process) noexcept { original_process = process; }

bool has_had_one_thread() noexcept {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

std::string_view process_name() noexcept {
#if defined(__APPLE__) || defined(__FreeBSD__) || defined(__NetBSD__) || defined(__OpenBSD__)
  const char* name = ::getprogname();
#elif defined(_GNU_SOURCE)
  const char* name = program_invocation_short_name;
#else
  const char* name = nullptr;
#endif
  return name != nullptr ? name : "";
}

std::string trusted_variable(const char* name) {
#ifdef RECFN_ON_LINUX
  const char* value = ::secure_getenv(name);
#else
  const bool has_own_rights = ::getuid() == ::geteuid() && ::getgid() == ::getegid();
  const char* value = has_own_rights ? std::getenv(name) : nullptr;
#endif
  return value != nullptr ? value : "";
}

// Later, other threads may be reading the environment, and Perl takes it for its own.
void leave_variable_for_children(const char* name, const std::string& value) {
  if (was_loaded_before_main()) ::setenv(name, value.c_str(), 1);
}

bool host_ignores_environment() noexcept {
#ifdef __ELF__
  return &recfn_ignores_environment != nullptr;
#else
  if (::dlsym(RTLD_DEFAULT, "recfn_ignores_environment") != nullptr) return true;
  ::dlerror();  // Or the host would take the failure for its own.
  return false;
#endif
}

bool other_threads_were_killed() noexcept { return false; }

bool call_at_exit(void (*function)()) noexcept {
  watch_who_calls_exit();
  return std::atexit(function) == 0;
}

}  // namespace platform
RECFN_NAMESPACE_END
