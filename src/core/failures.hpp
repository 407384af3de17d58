// What a guard does instead of throwing: count, and report the first of each kind.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <exception>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace detail {

struct ObserverSlot;

enum class Failure : std::uint8_t {
  no_thread_state,
  no_site,
  no_frame,
  no_async_frame,
  nested_too_deep,
  context_lost,
  context_too_full,
  output_truncated,
  skipped_end,
  late_end,
  misplaced_end,
};

RECFN_DETAIL_ATTRIBUTE(cold) void note(Failure failure) noexcept;

/// Reports, once, a module whose guards are those of release 1.0. Not for guards to call.
void warn_of_older_guards() noexcept;

/// Call inside `catch (...)`, with the slot announced. False for what is no C++ exception,
/// such as the cancellation of a thread. `where` finishes the phrase "an observer threw at".
RECFN_DETAIL_ATTRIBUTE(cold)
bool absorb_exception(ObserverSlot& slot, const char* where, std::string_view name) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
