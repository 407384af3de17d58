// JSON for a process that is dying. The exporters cannot serve here, as they use the heap.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/value.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "platform/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

/// Async-signal-safe. After a failure it writes nothing more.
class CrashJson {
 public:
  /// As LastFile::open.
  bool open(const char* path, std::chrono::nanoseconds since) noexcept;
  /// Whether all was written.
  bool close() noexcept;

  CrashJson& raw(std::string_view text) noexcept;
  /// Quoted, with each byte that is not part of valid UTF-8 replaced.
  CrashJson& string(std::string_view text) noexcept;
  CrashJson& number(std::int64_t number) noexcept;
  CrashJson& microseconds(std::int64_t nanoseconds) noexcept;
  CrashJson& value(const Value& value) noexcept;

  /// Call between events. The file gets whole events only, so it loads even if it is cut short.
  void flush_if_filling() noexcept;

 private:
  template <class Number>
  CrashJson& digits(Number number, bool quoted) noexcept;
  void flush() noexcept;

  platform::LastFile file_;
  std::size_t size_ = 0;
  char buffer_[std::size_t{128} << 10];
};

}  // namespace dumps
RECFN_NAMESPACE_END
