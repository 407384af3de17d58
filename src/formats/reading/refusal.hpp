// Why a file cannot be read, and the limits that keep any file from taking all memory.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string>
#include <system_error>

RECFN_NAMESPACE_BEGIN
namespace formats {

/// The most bytes in one JSON string or number, or in one Perfetto packet.
inline constexpr std::size_t longest_item = std::size_t{64} << 20;
inline constexpr std::size_t deepest_json = 200;

/// A std::system_error whose message is only the given text.
class Refusal : public std::system_error {
 public:
  Refusal(std::error_code error, const std::string& text) : std::system_error(error), text_(text) {}
  Refusal(std::errc error, const std::string& text) : Refusal(std::make_error_code(error), text) {}

  const char* what() const noexcept override { return text_.what(); }

 private:
  std::runtime_error text_;  // Unlike a string, it is copied without throwing.
};

[[noreturn]] inline void refuse_damaged(const std::string& cause) {
  throw Refusal(std::errc::bad_message, "it is damaged: " + cause);
}

/// Counts the bytes of what is kept from a file, before they are allocated.
class MemoryAllowance {
 public:
  explicit MemoryAllowance(std::size_t limit) : limit_(limit), left_(limit) {}

  void spend(std::uint64_t count, std::size_t size = 1) {
    if (RECFN_DETAIL_UNLIKELY(count > left_ / size)) refuse();
    left_ -= static_cast<std::size_t>(count) * size;
  }

  /// Refuses if that many bytes, which are held only for a moment, do not fit.
  void check(std::size_t size) const {
    if (size > left_) refuse();
  }

  /// Appends to a vector. Its size stays below Trace::none, so an index of it fits 32 bits.
  template <class Items>
  typename Items::value_type& append(Items& items, typename Items::value_type item = {}) {
    spend(1, sizeof item);
    if (RECFN_DETAIL_UNLIKELY(items.size() >= 0xFFFFFFFE)) {
      throw Refusal(std::errc::file_too_large, "it has over 4 billion events of one kind");
    }
    return items.emplace_back(std::move(item));
  }

 private:
  [[noreturn]] RECFN_DETAIL_NOINLINE void refuse() const {
    throw Refusal(std::errc::file_too_large,
                  "it needs more than the memory limit of " + std::to_string(limit_) + " bytes");
  }

  std::size_t limit_;
  std::size_t left_;
};

}  // namespace formats
RECFN_NAMESPACE_END
