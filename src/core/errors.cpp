#include <recfn/errors.hpp>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <memory>
#include <string>
#include <utility>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"
#include "base/utf8.hpp"
#include "core/failures.hpp"
#include "core/observer_slot.hpp"
#include "platform/modules.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

struct Handler {
  std::function<void(std::string_view)> function;
  Handler* next_replaced = nullptr;
};

// Guards report too, so there is no lock: a replaced handler waits until no report is under way.
std::atomic<Handler*> current_handler{nullptr};
std::atomic<Handler*> replaced_handlers{nullptr};
std::atomic<int> reports_under_way{0};

void set_aside(Handler* handler) noexcept {
  handler->next_replaced = replaced_handlers.load();
  while (!replaced_handlers.compare_exchange_weak(handler->next_replaced, handler)) {
  }
}

void destroy_replaced_handlers() noexcept {
  Handler* list = replaced_handlers.exchange(nullptr);
  const bool unused = reports_under_way.load() == 0;
  while (list != nullptr) {
    Handler* handler = std::exchange(list, list->next_replaced);
    if (unused) {
      delete handler;
    } else {
      set_aside(handler);
    }
  }
}

struct FailureKind {
  std::uint64_t Diagnostics::*counter;
  const char* message;
  std::atomic<std::uint64_t> count{0};
};

// In the order of Failure.
FailureKind failure_kinds[] = {
    {&Diagnostics::lost_scopes,
     "a thread is not observed: out of memory, or at the limit of 65536 threads"},
    {&Diagnostics::lost_scopes,
     "a guard is not observed: out of memory, or at the limit of 131071 sites"},
    {&Diagnostics::lost_scopes,
     "a scope is not observed: out of memory, or 65535 scopes are open on its thread"},
    {&Diagnostics::lost_scopes,
     "an async scope is not observed: out of memory, or its thread has 1048575 open"},
    {&Diagnostics::lost_scopes,
     "an end callback is skipped: callbacks that end guards are nested more than 4 deep"},
    {&Diagnostics::lost_contexts, "a context is lost: out of memory, or the thread is at a limit"},
    {&Diagnostics::lost_contexts, "a context carries only 16 of the observers of its thread"},
    {&Diagnostics::truncated_outputs,
     "an output is cut or left out: a call holds 16 outputs and 2048 bytes of them"},
    {&Diagnostics::misplaced_ends,
     "a longjmp seems to have skipped a RECFN_SCOPE; it ends with the scope around it, so its time "
     "is too long"},
    {&Diagnostics::misplaced_ends,
     "a RECFN_SCOPE outlasted the one around it, as in a coroutine or a fiber, and was ended with "
     "it; use RECFN_BEGIN_ASYNC across co_await, and a ScopeStack for each fiber"},
    {&Diagnostics::misplaced_ends,
     "a guard ended on another thread than it began on, so its end was not observed; use "
     "RECFN_BEGIN_ASYNC "
     "for a scope that changes threads"},
};
static_assert(std::size(failure_kinds) == static_cast<std::size_t>(Failure::misplaced_end) + 1);

std::atomic<std::uint64_t> exception_count{0};

void report_exception(const char* where, std::string_view name, const char* what) noexcept {
  const base::ErrnoKeeper keeper;
  name = base::cut_text(name, 100);
  char message[512];
  const int size = std::snprintf(message, sizeof message,
                                 "an observer threw at %s '%.*s' (reported only once): %s", where,
                                 static_cast<int>(name.size()), name.data(), what);
  report_error({message, std::min(static_cast<std::size_t>(size), sizeof message - 1)});
}

class ErrcCategory final : public std::error_category {
 public:
  const char* name() const noexcept override { return "recfn"; }

  std::string message(int code) const override {
    switch (static_cast<Errc>(code)) {
      case Errc::too_many_global_observers:
        return "the limit of " + std::to_string(limits::global_observers) +
               " global observers is reached";
      case Errc::too_many_thread_observers:
        return "the limit of " + std::to_string(limits::thread_observers) +
               " observers for one thread is reached";
      case Errc::too_many_threads:
        return "the limit of " + std::to_string(limits::threads) + " observed threads is reached";
    }
    return "unknown error " + std::to_string(code);
  }
};

}  // namespace

void note(Failure failure) noexcept {
  FailureKind& kind = failure_kinds[static_cast<std::size_t>(failure)];
  if (kind.count.fetch_add(1, std::memory_order_relaxed) == 0) report_error(kind.message);
}

// Those guards bind to a library of their own, whose registry our observers are not in.
void warn_of_older_guards() noexcept {
  static std::atomic<bool> warned{false};
  char buffer[400];
  const std::string_view module =
      warned.load() ? ""
                    : platform::find_new_module_with("_ZN5recfn2v16detail11global_wordE",
                                                     "librecfn.so", buffer, sizeof buffer);
  if (module.empty() || warned.exchange(true)) return;
  char message[sizeof buffer + 200];
  std::snprintf(message, sizeof message,
                "%.*s was built with recfn 1.0, so this process's observers do not see its scopes; "
                "build it again with this version",
                static_cast<int>(module.size()), module.data());
  report_error(message);
}

bool absorb_exception(ObserverSlot& slot, const char* where, std::string_view name) noexcept {
  if (!std::current_exception()) return false;
  exception_count.fetch_add(1, std::memory_order_relaxed);
  if (slot.exception_reported.exchange(true)) return true;
  try {
    throw;
  } catch (const std::exception& error) {
    report_exception(where, name, error.what());
  } catch (...) {
    report_exception(where, name, "not a std::exception");
  }
  return true;
}

}  // namespace detail

std::error_code make_error_code(Errc error) noexcept {
  // Never destroyed, so that it serves static destructors too.
  alignas(detail::ErrcCategory) static unsigned char room[sizeof(detail::ErrcCategory)];
  static const auto* const category = new (room) detail::ErrcCategory;
  return {static_cast<int>(error), *category};
}

void set_error_handler(std::function<void(std::string_view message)> handler) {
  detail::Handler* fresh = handler ? new detail::Handler{std::move(handler)} : nullptr;
  if (detail::Handler* old = detail::current_handler.exchange(fresh)) detail::set_aside(old);
  detail::destroy_replaced_handlers();
}

void report_error(std::string_view message) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  const EnabledGuard unobserved(false);
  detail::reports_under_way.fetch_add(1);
  // In a copy of the process, the host's handler may find its locks taken for good.
  if (const detail::Handler* handler =
          platform::is_process_copy() ? nullptr : detail::current_handler.load()) {
    try {
      handler->function(message);
    } catch (...) {
      platform::write_error_line(message);
    }
  } else {
    platform::write_error_line(message);
  }
  detail::reports_under_way.fetch_sub(1);
}

Diagnostics diagnostics() noexcept {
  Diagnostics counts;
  counts.callback_exceptions = detail::exception_count.load(std::memory_order_relaxed);
  for (const detail::FailureKind& kind : detail::failure_kinds) {
    counts.*kind.counter += kind.count.load(std::memory_order_relaxed);
  }
  return counts;
}

RECFN_NAMESPACE_END
