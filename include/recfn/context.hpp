// Carries a thread's observers and its current scope into work that runs elsewhere.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/record_function.hpp>

#include <functional>
#include <type_traits>
#include <utility>

RECFN_NAMESPACE_BEGIN

#ifdef RECFN_DISABLE

inline namespace disabled {

class Context {
 public:
  static Context current() noexcept { return {}; }
  static Context inside(const AsyncRecordFunction&) noexcept { return {}; }
};

class [[nodiscard]] ContextGuard {
 public:
  [[nodiscard]] explicit ContextGuard(const Context&) noexcept {}
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;
  ~ContextGuard() {}
};

template <class Task>
[[nodiscard]] std::decay_t<Task> with_context(Task&& task) {
  return std::forward<Task>(task);
}

}  // namespace disabled

#else

namespace detail {
struct ContextData;
}

/// A thread's own observers, its current scope and its sampled tree, as an immutable value. It may
/// outlive all of them, and never revives a removed observer.
class RECFN_API Context {
 public:
  /// Carries nothing: scopes under it have no parent, and each starts a tree of its own.
  constexpr Context() noexcept = default;
  Context(const Context& other) noexcept;
  Context(Context&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  Context& operator=(Context other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Context();

  /// Allocates only if there is something to carry. Never throws: a loss is counted.
  static Context current() noexcept;

  /// As current(), with an async scope as the parent.
  static Context inside(const AsyncRecordFunction& scope) noexcept;

 private:
  friend class ContextGuard;
  explicit Context(detail::ContextData* data) noexcept : data_(data) {}

  detail::ContextData* data_ = nullptr;
};

/// Puts a context in effect on the calling thread, in place of any other, until it is destroyed.
/// The thread's own observers go on seeing it. Does nothing inside a callback.
class [[nodiscard]] ContextGuard {
 public:
  [[nodiscard]] RECFN_API explicit ContextGuard(const Context& context) noexcept;
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;
  RECFN_API ~ContextGuard();

 private:
  recfn_frame* frame_ = nullptr;
};

namespace detail {

template <class Task>
class TaskWithContext {
 public:
  TaskWithContext(Context context, Task task)
      : context_(std::move(context)), task_(std::move(task)) {}

  template <class... Args, class Self = Task&>
  std::invoke_result_t<Self, Args...> operator()(Args&&... args) {
    const ContextGuard use(context_);
    return std::invoke(task_, std::forward<Args>(args)...);
  }

  template <class... Args, class Self = const Task&>
  std::invoke_result_t<Self, Args...> operator()(Args&&... args) const {
    const ContextGuard use(context_);
    return std::invoke(task_, std::forward<Args>(args)...);
  }

 private:
  Context context_;
  Task task_;
};

}  // namespace detail

/// Wraps a callable so that it runs, on whichever thread, in the context that is current now.
template <class Task>
[[nodiscard]] detail::TaskWithContext<std::decay_t<Task> > with_context(Task&& task) {
  return {Context::current(), std::forward<Task>(task)};
}

#endif

RECFN_NAMESPACE_END
