// Units, digits and escapes.
#include "timer/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

struct CodePoint {
  std::uint32_t value = 0;
  std::size_t length = 0;  // 0 if the bytes are not UTF-8
};

CodePoint decode_first(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return {};
  std::uint32_t value = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    value = value << 6 | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < smallest[length] || value > 0x10ffff || surrogate) return {};
  return {value, length};
}

bool is_control(std::uint32_t code) {
  const auto within = [code](std::uint32_t low, std::uint32_t high) {
    return code >= low && code <= high;
  };
  return code < 0x20 || within(0x7f, 0x9f) ||
         within(0x2028, 0x202e) ||  // line separators and direction overrides
         within(0x2066, 0x2069) ||  // direction isolates
         within(0xfffe, 0xffff);    // not allowed in XML
}

}  // namespace

TimeUnit unit_for(Seconds time) {
  if (time.count() >= 1) return {"s", "seconds", 1};
  if (time.count() >= 1e-3) return {"ms", "milliseconds", 1e-3};
  if (time.count() >= 1e-6) return {"us", "microseconds", 1e-6};
  return {"ns", "nanoseconds", 1e-9};
}

int decimals_for(double value, int figures) {
  if (value == 0 || !std::isfinite(value)) return 0;
  // The nudge keeps 0.1 ns, which a division may leave as 0.0999..., in its own decade.
  const auto exponent = static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9));
  return std::clamp(figures - 1 - exponent, 0, 12);
}

std::string printable(std::string_view text, std::string_view keep) {
  std::string result;
  while (!text.empty()) {
    const CodePoint code = decode_first(text);
    if (code.length > 0 && (!is_control(code.value) || keep.find(text[0]) != keep.npos)) {
      result += text.substr(0, code.length);
    } else if (code.length > 1) {
      result += fmt::format("\\u{:04x}", code.value);
    } else if (text[0] == '\n' || text[0] == '\t') {
      result += text[0] == '\n' ? "\\n" : "\\t";
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<std::size_t>(code.length, 1));
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  // fmt knows which characters are wide, and tells only through the padding that it adds.
  const std::size_t field = text.size() + 1;
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

}  // namespace timing
RECFN_NAMESPACE_END
