// The little of protobuf's wire format that a Perfetto trace needs, which spares those who build
// recfn a code generator.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {

class Protobuf {
 public:
  /// For every integer type, bool and enum. A negative number goes in as its two's complement.
  RECFN_DETAIL_INLINE void integer(unsigned field, std::uint64_t value) {
    keep(put_varint(put_varint(room(2 * longest_varint), field << 3), value));
  }

  void fixed64(unsigned field, std::uint64_t value) {
    char* at = put_varint(room(2 * longest_varint), field << 3 | 1);
    for (int shift = 0; shift < 64; shift += 8) *at++ = static_cast<char>(value >> shift);
    keep(at);
  }

  void real(unsigned field, double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    fixed64(field, bits);
  }

  void text(unsigned field, std::string_view value) {
    message(field, [&] { keep(std::copy(value.begin(), value.end(), room(value.size()))); });
  }

  /// A nested message, whose fields `fill` writes to this same object.
  template <class Fill>
  void message(unsigned field, const Fill& fill) {
    // Most messages are short enough for their length to fit the one byte kept for it.
    keep(put_varint(room(longest_varint + 1), field << 3 | 2) + 1);
    const std::size_t start = size_;
    fill();
    if (RECFN_DETAIL_LIKELY(size_ - start < 128)) {
      buffer_[start - 1] = static_cast<char>(size_ - start);
    } else {
      insert_length(start);
    }
  }

  std::string_view bytes() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  static constexpr std::size_t longest_varint = 10;

  static char* put_varint(char* at, std::uint64_t value) {
    for (; value >= 128; value >>= 7) *at++ = static_cast<char>(value | 128);
    *at = static_cast<char>(value);
    return at + 1;
  }

  char* room(std::size_t size) {
    if (RECFN_DETAIL_UNLIKELY(buffer_.size() - size_ < size)) grow(size);
    return buffer_.data() + size_;
  }

  void keep(const char* end) { size_ = static_cast<std::size_t>(end - buffer_.data()); }

  RECFN_DETAIL_NOINLINE void grow(std::size_t size) { buffer_.resize(2 * (size_ + size)); }

  RECFN_DETAIL_NOINLINE void insert_length(std::size_t start) {
    const std::size_t length = size_ - start;
    char digits[longest_varint];
    const auto count = static_cast<std::size_t>(put_varint(digits, length) - digits);
    room(count);
    std::memmove(&buffer_[start + count - 1], &buffer_[start], length);
    std::memcpy(&buffer_[start - 1], digits, count);
    size_ += count - 1;
  }

  std::vector<char> buffer_;
  std::size_t size_ = 0;
};

}  // namespace formats
RECFN_NAMESPACE_END
