// What a guard does instead of throwing: count, and report the first of each kind.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <exception>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace detail {

struct Record;

enum class Failure : std::uint8_t {
  no_thread_state,
  no_site,
  no_frame,
  no_async_frame,
  nested_too_deep,
  context_lost,
  context_too_full,
  output_truncated,
  misplaced_end,
};

__attribute__((cold)) void note(Failure failure) noexcept;

/// Call inside `catch (...)`, with the record announced. What is no C++ exception, such as the
/// cancellation of a thread, is thrown on. `where` finishes the phrase "an observer threw at".
__attribute__((cold)) void absorb_exception(Record& record, const char* where,
                                            std::string_view name);

}  // namespace detail
RECFN_NAMESPACE_END
