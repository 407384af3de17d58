// The process, as the OS sees it. All of these keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Call it once, first of all, as the library is loaded.
void prepare_process() noexcept;

/// In a ProcessCopy, that of the original process.
std::uint32_t process_id() noexcept;
bool is_process_copy() noexcept;
void mark_as_copy_of(std::uint32_t process) noexcept;

/// Whether the process has never had a second thread; false if that is not known.
bool has_had_one_thread() noexcept;

/// Whether its main thread has. On Linux, even if nobody has waited for it yet.
bool has_ended(std::uint32_t process) noexcept;

/// The program's file name, without its folder. Async-signal-safe.
std::string_view process_name() noexcept;

/// Empty in a setuid program, whose user must not get to act with its rights.
std::string trusted_variable(const char* name);
/// Sets a variable for the programs that this one starts, unless that could disturb the host.
void leave_variable_for_children(const char* name, const std::string& value);

/// Whether the host has written RECFN_IGNORE_ENVIRONMENT().
bool host_ignores_environment() noexcept;

/// Windows ends a process by killing its other threads, and only then destroys the static objects
/// of its DLLs. Nothing may wait for a thread then.
bool other_threads_were_killed() noexcept;

/// As atexit(), but on Windows too while the other threads still run; there it may be called
/// more than once.
bool call_at_exit(void (*function)()) noexcept;

/// Differs between threads, runs and forked children. Never blocks.
std::uint64_t entropy() noexcept;

/// Writes "recfn: <message>" as one line, with control characters made spaces. See write_to_stderr.
void write_error_line(std::string_view message) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
