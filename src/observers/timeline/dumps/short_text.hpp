// Text that is put together inside a guard or a signal handler, so in a fixed space.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "platform/signals.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

/// What does not fit is left out. It is always followed by a terminator.
template <std::size_t Capacity>
class ShortText {
 public:
  ShortText& operator<<(std::string_view text) noexcept {
    size_ += text.copy(bytes_ + size_, Capacity - size_);
    bytes_[size_] = '\0';
    return *this;
  }

  ShortText& operator<<(std::uint64_t number) noexcept {
    char digits[20];
    const char* end = std::to_chars(digits, digits + sizeof digits, number).ptr;
    return *this << std::string_view(digits, static_cast<std::size_t>(end - digits));
  }

  /// Such as "12.5 ms" or "3 s".
  ShortText& operator<<(std::chrono::nanoseconds time) noexcept {
    constexpr const char* units[] = {" ns", " us", " ms", " s"};
    auto whole = static_cast<std::uint64_t>(time.count());
    std::uint64_t tenths = 0;
    std::size_t unit = 0;
    for (; whole >= 1000 && unit < 3; ++unit, whole /= 1000) tenths = whole % 1000 / 100;
    *this << whole;
    if (tenths != 0) *this << "." << tenths;
    return *this << units[unit];
  }

  ShortText& add_signal(int signal) noexcept {
    const char* name = platform::signal_name(signal);
    return name != nullptr ? *this << name
                           : *this << "number " << static_cast<std::uint64_t>(signal);
  }

  void clear() noexcept { bytes_[size_ = 0] = '\0'; }
  std::string_view view() const noexcept { return {bytes_, size_}; }
  const char* c_str() const noexcept { return bytes_; }

 private:
  std::size_t size_ = 0;
  char bytes_[Capacity + 1] = {};
};

using Reason = ShortText<400>;

}  // namespace dumps
RECFN_NAMESPACE_END
