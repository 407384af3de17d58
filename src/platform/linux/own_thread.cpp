#include "platform/own_thread.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>

#include "base/cancellation_shield.hpp"
#include "platform/background_thread.hpp"
#include "platform/linux/system_file.hpp"
#include "platform/posix/loading.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

constexpr const char* watcher_name = "recfn-exit";

// It takes two tables' descriptors of one number for the same, and reports races between them.
bool has_thread_sanitizer() noexcept { return &__tsan_init != nullptr; }

// A process whose main thread has called pthread_exit() ends with its last thread, and the
// library's must not count.
std::chrono::nanoseconds exit_if_host_is_gone() {
  bool has_self = false;
  bool has_host = false;
  bool has_others = false;
  run_with_own_descriptors([&] {
    any_os_thread([&](std::uint32_t id) {
      char buffer[16];
      const std::string_view name = read_thread_name(id, buffer);
      const bool is_own = name.substr(0, 6) == "recfn-";
      has_self = has_self || id == thread_id();
      has_host = has_host || (id == process_id() ? !has_ended(id) : !is_own);
      has_others = has_others || (is_own && name != watcher_name);
      return has_host && has_others;
    });
  });
  // A list that lacks this very thread could not be read to its end.
  if (has_self && !has_host) std::exit(0);
  return has_self && !has_others ? BackgroundThread::finished : std::chrono::milliseconds(20);
}

}  // namespace

// The C library takes a thread's static TLS out of its stack.
std::size_t stack_taken_by_tls() noexcept {
  std::size_t bytes = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* sum) {
        for (int i = 0; i < module->dlpi_phnum; ++i) {
          if (module->dlpi_phdr[i].p_type == PT_TLS)
            *static_cast<std::size_t*>(sum) += module->dlpi_phdr[i].p_memsz;
        }
        return 0;
      },
      &bytes);
  return bytes;
}

bool is_counted_by_system(std::uint32_t thread_id) noexcept {
  return ::syscall(SYS_tgkill, process_id(), thread_id, 0) == 0;
}

bool watch_for_end_of_hosts_threads() noexcept {
  if (!main_thread_has_exited()) return true;
  static auto* const watcher = new (std::nothrow) BackgroundThread(
      watcher_name, exit_if_host_is_gone, {}, BackgroundThread::InChild::waits_for_start);
  if (watcher != nullptr) watcher->start();
  return true;
}

void run_with_own_descriptors(const std::function<void()>& work) {
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr failure;
  } job{work, nullptr};
  const auto enter = [](void* context) -> void* {
    // close_range() with CLOSE_RANGE_UNSHARE, since Linux 5.9; older headers have neither.
    constexpr long close_range_call = 436;
    constexpr unsigned unshare_first = 2;
    ::syscall(close_range_call, 3U, ~0U, unshare_first);
    Job& self = *static_cast<Job*>(context);
    try {
      self.work();
    } catch (...) {
      self.failure = std::current_exception();
    }
    return nullptr;
  };
  const base::CancellationShield shield;
  OwnThread thread;
  if (is_process_copy() || has_had_one_thread() || has_thread_sanitizer() ||
      thread.start(enter, &job) != 0)
    return work();
  thread.join();
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace platform
RECFN_NAMESPACE_END
