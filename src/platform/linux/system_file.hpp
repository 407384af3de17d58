// What the system tells through /proc and /sys. All of these are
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

/// Visits the ids of this process's threads until `test` returns true.
bool any_os_thread(bool (*test)(void* context, std::uint32_t id), void* context) noexcept;

template <class Test>
bool any_os_thread(Test test) noexcept {
  return any_os_thread(
      [](void* context, std::uint32_t id) -> bool { return (*static_cast<Test*>(context))(id); },
      &test);
}

/// By their numbers in proc(5).
enum class StatusField : std::uint8_t { state = 3, parent = 4, start_time = 22 };
std::string_view read_process_status(std::uint32_t process, StatusField field,
                                     char (&buffer)[512]) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
