#include "platform/own_thread.hpp"

#include <process.h>

#include <atomic>
#include <cerrno>
#include <initializer_list>
#include <new>

#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

// A thread needs the loader's lock both to begin and to end, and a plugin that is being loaded or
// unloaded holds that. So a join waits only while the function is running.
struct OwnThread::Shared {
  void* (*enter)(void*);
  void* argument;
  const HANDLE returned = ::CreateEventW(nullptr, TRUE, FALSE, nullptr);
  HANDLE thread = nullptr;
  /// By the thread, to run the function; or by a join, to prevent that.
  std::atomic<bool> claimed{false};
  std::atomic<int> owners{2};

  void release() noexcept {
    if (owners.fetch_sub(1) != 1) return;
    for (const HANDLE handle : {returned, thread}) {
      if (handle != nullptr) ::CloseHandle(handle);
    }
    delete this;
  }

  static unsigned __stdcall run(void* context) {
    auto& self = *static_cast<Shared*>(context);
    if (!self.claimed.exchange(true)) self.enter(self.argument);
    ::SetEvent(self.returned);
    self.release();
    return 0;
  }
};

int OwnThread::start(void* (*enter)(void*), void* argument) noexcept {
  shared_ = new (std::nothrow) Shared{enter, argument};
  if (shared_ == nullptr) return ENOMEM;
  if (shared_->returned != nullptr) {
    shared_->thread = reinterpret_cast<HANDLE>(::_beginthreadex(
        nullptr, 1U << 20, &Shared::run, shared_, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  }
  if (shared_->thread != nullptr) return 0;
  shared_->owners.store(1);
  detach();
  return EAGAIN;
}

void OwnThread::join() noexcept {
  const HANDLE either[] = {shared_->returned, shared_->thread};
  if (shared_->claimed.exchange(true)) ::WaitForMultipleObjects(2, either, FALSE, INFINITE);
  detach();
}

void OwnThread::detach() noexcept { shared_->release(); }

bool watch_for_end_of_hosts_threads() noexcept { return true; }

}  // namespace platform
RECFN_NAMESPACE_END
