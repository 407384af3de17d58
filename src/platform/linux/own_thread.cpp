#include "platform/own_thread.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>

#include "base/cancellation_shield.hpp"
#include "platform/background_thread.hpp"
#include "platform/process.hpp"
#include "platform/system_file.hpp"
#include "platform/thread.hpp"

extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// The C library takes a thread's static TLS out of its stack.
std::size_t own_stack_bytes = std::size_t{1} << 20;
ThreadExitHook main_exit_hook;
std::atomic<bool> has_started_threads{false};
std::atomic<bool> main_has_exited{false};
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

void on_main_thread_exit(void*) {
  main_has_exited.store(true);
  if (has_started_threads.load()) watch_for_end_of_hosts_threads();
}

void watch_main_thread() {
  main_has_exited.store(false);
  if (thread_id() == process_id()) main_exit_hook.arm(&main_exit_hook);
}

__attribute__((constructor(101))) void prepare_own_threads() {
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void*) {
        for (int i = 0; i < module->dlpi_phnum; ++i) {
          if (module->dlpi_phdr[i].p_type == PT_TLS)
            own_stack_bytes += module->dlpi_phdr[i].p_memsz;
        }
        return 0;
      },
      nullptr);
  if (!main_exit_hook.create(&on_main_thread_exit)) return;
  watch_main_thread();
  listen_to_forks_for_good<watch_main_thread>();
}

}  // namespace

int start_own_thread(pthread_t& thread, void* (*enter)(void*), void* argument) noexcept {
  has_started_threads.store(true);
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // A fault that is blocked kills the process without running any handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS}) sigdelset(&blocked, fault);
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, own_stack_bytes);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
  int code = ::pthread_create(&thread, &attributes, enter, argument);
  if (code == EINVAL) code = ::pthread_create(&thread, nullptr, enter, argument);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  ::pthread_attr_destroy(&attributes);
  return code;
}

void watch_for_end_of_hosts_threads() noexcept {
  if (!main_has_exited.load(std::memory_order_relaxed)) return;
  static auto* const watcher = new (std::nothrow) BackgroundThread(
      watcher_name, exit_if_host_is_gone, {}, BackgroundThread::InChild::waits_for_start);
  if (watcher != nullptr) watcher->start();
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
  pthread_t thread{};
  if (is_stand_in() || has_had_one_thread() || has_thread_sanitizer() ||
      start_own_thread(thread, enter, &job) != 0)
    return work();
  ::pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace platform
RECFN_NAMESPACE_END
