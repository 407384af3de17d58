// The process, as the OS sees it. All of these keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

std::uint32_t process_id() noexcept;

/// Differs between threads, runs and forked children. Never blocks.
std::uint64_t entropy() noexcept;

/// Writes "recfn: <message>" as one line, with control characters made spaces. A closed pipe raises
/// no signal.
void write_error_line(std::string_view message) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
