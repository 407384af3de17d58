#include <clocale>
#include <cstdlib>
#include <new>
#include <string>

#include "formats/chrome_json/chrome_events.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

bool read_real(std::string_view text, double& value) {
  // libstdc++ has std::from_chars for doubles only from version 11.
  static const auto plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (plain_locale == nullptr) throw std::bad_alloc();
  const std::string terminated(text);
  char* end = nullptr;
  value = strtod_l(terminated.c_str(), &end, plain_locale);
  return !text.empty() && end == terminated.c_str() + text.size();
}

}  // namespace formats
RECFN_NAMESPACE_END
