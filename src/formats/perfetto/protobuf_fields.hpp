// Walks the fields of a protobuf message, which may be any bytes.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string_view>

#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

class ProtobufFields {
 public:
  explicit ProtobufFields(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()) {}

  std::uint64_t number = 0;
  /// The value of an integer, or the bits of a fixed-size field.
  std::uint64_t integer = 0;
  /// The content of a string or a nested message.
  std::string_view bytes;

  /// Moves to the next field, or returns false at the end. Throws Refusal if that is malformed.
  RECFN_DETAIL_INLINE bool next() {
    if (at_ == end_) return false;
    const std::uint64_t tag = varint();
    number = tag >> 3;
    bytes = {};
    if ((tag & 7) == 0) {
      integer = varint();
    } else if ((tag & 7) == 2) {
      bytes = take(varint());
      integer = 0;
    } else {
      if ((tag & 3) != 1) refuse();
      const std::string_view fixed = take((tag & 7) == 1 ? 8 : 4);
      integer = 0;
      for (std::size_t i = fixed.size(); i-- > 0;) {
        integer = integer << 8 | static_cast<unsigned char>(fixed[i]);
      }
    }
    return true;
  }

  /// Moves to the next field of that number.
  bool find(unsigned wanted) {
    while (next()) {
      if (number == wanted) return true;
    }
    return false;
  }

 private:
  [[noreturn]] RECFN_DETAIL_NOINLINE static void refuse() {
    refuse_damaged("a packet is not valid protobuf");
  }

  RECFN_DETAIL_INLINE std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      value |= std::uint64_t{byte & 127U} << shift;
      if (byte < 128) return value;
    }
    refuse();
  }

  RECFN_DETAIL_INLINE std::string_view take(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - at_)) refuse();
    at_ += size;
    return {at_ - size, static_cast<std::size_t>(size)};
  }

  const char* at_;
  const char* end_;
};

}  // namespace formats
RECFN_NAMESPACE_END
