// How recfn reports what goes wrong where there is no caller to throw to.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <functional>
#include <string_view>
#include <system_error>

RECFN_NAMESPACE_BEGIN

/// Limits that a call can run into.
enum class Errc { too_many_global_observers = 1, too_many_thread_observers, too_many_threads };

RECFN_API std::error_code make_error_code(Errc error) noexcept;

/// Replaces the default, which writes one line on stderr; an empty function restores it. The
/// handler may run on any thread, inside a guard, and on several at once. Its scopes are not
/// observed and its exceptions send the message to stderr. A replaced handler is destroyed here, or
/// by a later call if a report is under way.
RECFN_API void set_error_handler(std::function<void(std::string_view message)> handler);

/// Sends a message to the error handler: for observers, which have no caller either.
RECFN_API void report_error(std::string_view message) noexcept;

/// Counts since the process began. Only the first of each kind goes to the error handler; for
/// exceptions, the first of each observer.
struct Diagnostics {
  std::uint64_t callback_exceptions = 0;
  /// Scopes or ends that went unobserved for want of memory, or at one of the limits.
  std::uint64_t lost_scopes = 0;
  /// Contexts that could not be captured or entered whole.
  std::uint64_t lost_contexts = 0;
  /// Outputs that were cut or left out.
  std::uint64_t truncated_outputs = 0;
  /// Synchronous guards that ended on another thread, and lost their end callbacks; or after the
  /// block around them, and got them early.
  std::uint64_t misplaced_ends = 0;
};

RECFN_API Diagnostics diagnostics() noexcept;

RECFN_NAMESPACE_END

template <>
struct std::is_error_code_enum<recfn::Errc> : std::true_type {};
