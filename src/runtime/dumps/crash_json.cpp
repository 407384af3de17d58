#include "runtime/dumps/crash_json.hpp"

#include <charconv>
#include <cmath>

RECFN_NAMESPACE_BEGIN
namespace dumps {
namespace {

// JavaScript would round larger integers, so they become strings.
constexpr std::int64_t largest_exact = std::int64_t{1} << 53;

// The bytes in the valid character that `text` starts with, or 0.
std::size_t character_size(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t size = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (size == 0 || size > text.size()) return 0;
  std::uint32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  constexpr std::uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < lowest[size] || code > 0x10FFFF || surrogate ? 0 : size;
}

}  // namespace

bool CrashJson::open(const char* path) noexcept {
  size_ = 0;
  return file_.open(path);
}

bool CrashJson::close() noexcept {
  flush();
  return file_.close();
}

void CrashJson::flush() noexcept {
  file_.write({buffer_, size_});
  size_ = 0;
}

// The other half holds the longest event, even if each of its bytes needs an escape.
void CrashJson::flush_if_filling() noexcept {
  if (size_ > sizeof buffer_ / 2) flush();
}

CrashJson& CrashJson::raw(std::string_view text) noexcept {
  for (const char byte : text) {
    if (size_ == sizeof buffer_) flush();
    buffer_[size_++] = byte;
  }
  return *this;
}

CrashJson& CrashJson::string(std::string_view text) noexcept {
  raw("\"");
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const std::size_t size = character_size(text);
    if (size == 0) {
      raw("\\ufffd");
    } else if (byte < 0x20) {
      const char hex[] = {"01"[byte >> 4], "0123456789abcdef"[byte & 15]};
      raw("\\u00").raw({hex, 2});
    } else {
      raw(byte == '"' || byte == '\\' ? "\\" : "").raw(text.substr(0, size));
    }
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return raw("\"");
}

template <class Number>
CrashJson& CrashJson::digits(Number number, bool quoted) noexcept {
  char text[32];
  const char* end = std::to_chars(text, text + sizeof text, number).ptr;
  const std::string_view view(text, static_cast<std::size_t>(end - text));
  return quoted ? string(view) : raw(view);
}

CrashJson& CrashJson::number(std::int64_t number) noexcept {
  return digits(number, number > largest_exact || number < -largest_exact);
}

CrashJson& CrashJson::microseconds(std::int64_t nanoseconds) noexcept {
  const auto digit = [&](int scale) { return static_cast<char>('0' + nanoseconds / scale % 10); };
  const char fraction[] = {'.', digit(100), digit(10), digit(1)};
  return digits(nanoseconds / 1000, false).raw({fraction, sizeof fraction});
}

CrashJson& CrashJson::value(const Value& value) noexcept {
  switch (value.type()) {
    case ValueType::boolean:
      return raw(value.as_bool() ? "true" : "false");
    case ValueType::integer:
      return number(value.as_int());
    case ValueType::unsigned_integer:
      return digits(value.as_uint(), value.as_uint() > static_cast<std::uint64_t>(largest_exact));
    case ValueType::floating:
      if (std::isfinite(value.as_double())) return digits(value.as_double(), false);
      if (std::isnan(value.as_double())) return string("NaN");
      return string(value.as_double() > 0 ? "Infinity" : "-Infinity");
    case ValueType::string:
      return string(value.as_string());
    case ValueType::list:
      break;
  }
  const IntList list = value.as_list();
  raw("[");
  for (std::size_t i = 0; i < list.size(); ++i) raw(i == 0 ? "" : ",").number(list[i]);
  return raw("]");
}

}  // namespace dumps
RECFN_NAMESPACE_END
