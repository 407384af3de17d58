// On Windows a path is UTF-16, which a Value cannot view. A guard converts it for the call.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/value.hpp>

#include <cstddef>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace detail {

#ifdef _WIN32
/// As much of the text as fits in about 1,000 bytes. A lone surrogate becomes U+FFFD.
class Utf8Copy {
 public:
  explicit Utf8Copy(std::wstring_view text) noexcept {
    for (std::size_t i = 0; i < text.size() && size_ + 4 <= sizeof bytes_; ++i) {
      char32_t code = text[i];
      if (code >> 10 == 0x36 && i + 1 < text.size() && text[i + 1] >> 10 == 0x37)
        code = 0x10000 + ((code & 0x3FF) << 10) + (text[++i] & 0x3FFU);
      if (code >> 11 == 0x1B) code = 0xFFFD;
      int rest = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
      bytes_[size_++] = static_cast<char>(rest == 0 ? code : 0xFF80U >> rest | code >> 6 * rest);
      while (rest-- > 0) bytes_[size_++] = static_cast<char>(0x80 | (code >> 6 * rest & 0x3F));
    }
  }

  operator std::string_view() const noexcept { return {bytes_, size_}; }

 private:
  char bytes_[1024];
  std::size_t size_ = 0;
};

template <class T>
RECFN_DETAIL_INLINE decltype(auto) narrowed(const T& value) noexcept {
  if constexpr (is_path<T>) {
    return Utf8Copy(value.native());
  } else {
    return value;
  }
}
#define RECFN_DETAIL_VALUE_OF(value) ::recfn::Value(::recfn::detail::narrowed(value))
#else
#define RECFN_DETAIL_VALUE_OF(value) ::recfn::Value(value)
#endif

}  // namespace detail
RECFN_NAMESPACE_END
