// Digits and escapes.
#include "timer/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include "base/utf8.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

int decimals_for(double value, int figures) {
  if (value == 0 || !std::isfinite(value)) return 0;
  // The nudge keeps 0.1 ns, which a division may leave as 0.0999..., in its own decade.
  const auto exponent = static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9));
  return std::clamp(figures - 1 - exponent, 0, 12);
}

std::string printable(std::string_view text, std::string_view keep) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes, valid] = base::take_character(text);
    const bool forbidden_in_xml = code == 0xFFFE || code == 0xFFFF;
    if (valid &&
        (!(base::is_control(code) || forbidden_in_xml) || keep.find(bytes[0]) != keep.npos)) {
      result += bytes;
    } else if (valid && code >= 0x80) {
      result += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
    } else if (code == '\n' || code == '\t') {
      result += code == '\n' ? "\\n" : "\\t";
    } else {
      for (const char byte : bytes) {
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
  }
  return result;
}

}  // namespace timing
RECFN_NAMESPACE_END
