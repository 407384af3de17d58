// The process, as the OS sees it. All of these keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// In a StandIn, that of the process that it stands in for.
std::uint32_t process_id() noexcept;
bool is_stand_in() noexcept;
void stand_in_for(std::uint32_t process) noexcept;

/// Whether the process has never had a second thread; false if that is not known.
bool has_had_one_thread() noexcept;

/// Differs between threads, runs and forked children. Never blocks.
std::uint64_t entropy() noexcept;

/// Writes "recfn: <message>" as one line, with control characters made spaces. See write_to_stderr.
void write_error_line(std::string_view message) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
