// What the system tells through /proc, /sys and the environment. All of these are
// async-signal-safe, keep errno, and give an empty view where the answer cannot be had. The view
// points into the buffer.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

std::string_view read_first_line(const char* path, char* buffer, std::size_t size) noexcept;

template <std::size_t Size>
std::string_view read_first_line(const char* path, char (&buffer)[Size]) noexcept {
  return read_first_line(path, buffer, Size);
}

/// The OS name of a live thread of this process.
std::string_view read_thread_name(std::uint32_t thread_id, char (&buffer)[16]) noexcept;

/// The program's file name, without its folder. Needs no buffer.
std::string_view process_name() noexcept;

/// Empty in a setuid program, whose user must not get to act with its rights. Needs no buffer.
std::string_view trusted_variable(const char* name) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
