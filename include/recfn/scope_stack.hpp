// Lets a fiber library give each fiber its own open scopes. docs/fibers.md is the manual.
#pragma once

#include <recfn/detail/config.hpp>

#include <utility>

RECFN_NAMESPACE_BEGIN

#ifdef RECFN_DISABLE

inline namespace disabled {

class ScopeStack {
 public:
  bool empty() const noexcept { return true; }
  void swap_with_thread() noexcept {}
};

}  // namespace disabled

#else

namespace detail {
struct ThreadState;
}

/// Open scopes and contexts that are set aside. Use it from one thread at a time.
class ScopeStack {
 public:
  constexpr ScopeStack() noexcept = default;
  ScopeStack(ScopeStack&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  ScopeStack& operator=(ScopeStack other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  /// Scopes that are still in it lose their ends.
  RECFN_API ~ScopeStack();

  bool empty() const noexcept { return state_ == nullptr; }

  /// Exchanges what it holds with what the calling thread has open. A scope must end while it is on
  /// a thread, which need not be the one where it began. Takes no lock and keeps errno.
  RECFN_API void swap_with_thread() noexcept;

 private:
  detail::ThreadState* state_ = nullptr;
};

#endif

RECFN_NAMESPACE_END
