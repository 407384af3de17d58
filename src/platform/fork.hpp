// The library's one hook for fork(): a lock that is held across it, and listeners for the child.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Installs the hook, unless the library's loading has done so. False if the OS refused.
bool prepare_for_forks() noexcept;

/// From now on the child of daemon(), whose parent exits at once, counts as the same run.
void follow_daemons() noexcept;
/// As process_id(), but in such a child it is still what it was in the parent.
std::uint32_t first_process_id() noexcept;
/// For a listener: whether this is such a child.
bool fork_continues_run() noexcept;

/// One lock for all data that a child must find whole. A fork takes it after the host's own hooks,
/// which may hold its allocator's lock; so allocate nothing under it, and wait for nothing.
class ForkLock {
 public:
  struct IfFree {};

  ForkLock() noexcept;
  explicit ForkLock(IfFree) noexcept;
  ForkLock(const ForkLock&) = delete;
  ForkLock& operator=(const ForkLock&) = delete;
  ~ForkLock();

  explicit operator bool() const noexcept { return held_; }

 private:
  bool held_ = true;
};

/// While it lives, has a function called in each forked child, oldest listener first. The child has
/// one thread then, and the host's own hooks have not run, so the function must not use the heap.
class ForkListener {
 public:
  using Function = void (*)(void* context);

  ForkListener(Function function, void* context) noexcept;
  ForkListener(const ForkListener&) = delete;
  ForkListener& operator=(const ForkListener&) = delete;
  ~ForkListener();

  /// The context of the oldest listener with this function that `accepts` takes, or null. Needs
  /// the ForkLock.
  static void* find(Function function, bool (*accepts)(void* context)) noexcept;

 private:
  friend bool prepare_for_forks() noexcept;
  static void tell_all() noexcept;

  Function function_;
  void* context_;
  ForkListener* next_ = nullptr;
};

/// A listener for the rest of the process. Call it once for each function.
template <void (*InChild)()>
void listen_to_forks_for_good() noexcept {
  union Immortal {
    Immortal() noexcept : listener([](void*) { InChild(); }, nullptr) {}
    ~Immortal() {}  // Leaves the listener in place.
    ForkListener listener;
  };
  static const Immortal immortal;
}

}  // namespace platform
RECFN_NAMESPACE_END
