#include "platform/own_thread.hpp"

#include <process.h>

#include <cerrno>
#include <memory>
#include <new>

#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

struct ThreadStart {
  void* (*enter)(void*);
  void* argument;
  HANDLE returned = nullptr;

  ~ThreadStart() {
    if (returned != nullptr) ::CloseHandle(returned);
  }
};

unsigned __stdcall run_thread(void* context) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(context));
  start->enter(start->argument);
  ::SetEvent(start->returned);
  return 0;
}

}  // namespace

int OwnThread::start(void* (*enter)(void*), void* argument) noexcept {
  std::unique_ptr<ThreadStart> start(new (std::nothrow) ThreadStart{enter, argument});
  if (start == nullptr) return ENOMEM;
  const HANDLE process = ::GetCurrentProcess();
  start->returned = ::CreateEventW(nullptr, TRUE, FALSE, nullptr);
  if (!::DuplicateHandle(process, start->returned, process, &returned_, 0, FALSE,
                         DUPLICATE_SAME_ACCESS))
    return EAGAIN;
  thread_ = reinterpret_cast<HANDLE>(::_beginthreadex(nullptr, 1U << 20, &run_thread, start.get(),
                                                      STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  if (thread_ == nullptr) return ::CloseHandle(returned_), EAGAIN;
  static_cast<void>(start.release());
  return 0;
}

// A thread needs the loader's lock to end, and a plugin that is being unloaded holds that. So it is
// enough that its function has returned.
void OwnThread::join() noexcept {
  const HANDLE either[] = {returned_, thread_};
  ::WaitForMultipleObjects(2, either, FALSE, INFINITE);
  detach();
}

void OwnThread::detach() noexcept {
  ::CloseHandle(thread_);
  ::CloseHandle(returned_);
}

bool watch_for_end_of_hosts_threads() noexcept { return true; }

}  // namespace platform
RECFN_NAMESPACE_END
