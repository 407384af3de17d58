// The little of protobuf's wire format that a Perfetto trace needs, which spares those who build
// recfn a code generator.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace formats {

class Protobuf {
 public:
  /// For every integer type, bool and enum. A negative number goes in as its two's complement.
  void integer(unsigned field, std::uint64_t value) {
    varint(field << 3);
    varint(value);
  }

  void fixed64(unsigned field, std::uint64_t value) {
    varint(field << 3 | 1);
    for (int shift = 0; shift < 64; shift += 8) bytes_ += static_cast<char>(value >> shift);
  }

  void real(unsigned field, double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    fixed64(field, bits);
  }

  void text(unsigned field, std::string_view value) {
    varint(field << 3 | 2);
    varint(value.size());
    bytes_ += value;
  }

  /// A nested message, whose fields `fill` writes to this same object.
  template <class Fill>
  void message(unsigned field, const Fill& fill) {
    varint(field << 3 | 2);
    // Most messages are short enough for their length to fit the one byte kept for it.
    bytes_ += '\0';
    const std::size_t start = bytes_.size();
    fill();
    const std::size_t size = bytes_.size() - start;
    if (size < 128) {
      bytes_[start - 1] = static_cast<char>(size);
    } else {
      Protobuf length;
      length.varint(size);
      bytes_.replace(start - 1, 1, length.bytes_);
    }
  }

  std::string_view bytes() const { return bytes_; }
  void clear() { bytes_.clear(); }

 private:
  void varint(std::uint64_t value) {
    for (; value >= 128; value >>= 7) bytes_ += static_cast<char>(value | 128);
    bytes_ += static_cast<char>(value);
  }

  std::string bytes_;
};

}  // namespace formats
RECFN_NAMESPACE_END
