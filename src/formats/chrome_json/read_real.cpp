#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <new>
#include <string>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "formats/chrome_json/chrome_events.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

#ifdef _WIN32
bool read_real(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) {
    const bool is_tiny = text.find('-', 1) != std::string_view::npos;
    value = std::copysign(is_tiny ? 0 : HUGE_VAL, text[0] == '-' ? -1 : 1);
  }
  return !text.empty() && end == text.data() + text.size();
}
#else
bool read_real(std::string_view text, double& value) {
  // std::from_chars takes doubles only from libstdc++ 11 and libc++ 20.
  static const auto plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (plain_locale == nullptr) throw std::bad_alloc();
  const std::string terminated(text);
  char* end = nullptr;
  value = strtod_l(terminated.c_str(), &end, plain_locale);
  return !text.empty() && end == terminated.c_str() + text.size();
}
#endif

}  // namespace formats
RECFN_NAMESPACE_END
