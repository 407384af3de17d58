#include "observers/timeline/dumps/crash_json.hpp"

#include <cmath>

#include "base/to_chars.hpp"
#include "base/utf8.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {
namespace {

// JavaScript would round larger integers, so they become strings.
constexpr std::int64_t largest_exact = std::int64_t{1} << 53;

}  // namespace

bool CrashJson::open(const char* path, std::chrono::nanoseconds since) noexcept {
  size_ = 0;
  return file_.open(path, since);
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
    const base::Character character = base::take_character(text);
    const char32_t code = character.code;
    if (code < 0x20) {
      const char hex[] = {"01"[code >> 4], "0123456789abcdef"[code & 15]};
      raw("\\u00").raw({hex, 2});
    } else {
      raw(code == '"' || code == '\\' ? "\\" : "").raw(character.repaired());
    }
  }
  return raw("\"");
}

template <class Number>
CrashJson& CrashJson::digits(Number number, bool quoted) noexcept {
  char text[32];
  const char* end = base::to_chars(text, text + sizeof text, number).ptr;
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
