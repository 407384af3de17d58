#include "runtime/quantities.hpp"

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <locale>
#include <sstream>

#include "platform/signals.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

constexpr std::string_view blanks = " \t\r\n";

struct Unit {
  std::string_view name;
  double factor;
};

std::optional<double> find_unit(std::string_view name, std::initializer_list<Unit> units) {
  for (const Unit& unit : units) {
    if (unit.name == name) return unit.factor;
  }
  return std::nullopt;
}

// A number that is not negative, times the factor of its unit; below 2^63.
std::optional<double> parse_with_unit(std::string_view text, std::initializer_list<Unit> units) {
  const std::size_t digits = text.find_last_of("0123456789.") + 1;
  const std::optional<double> factor = find_unit(normalised(text.substr(digits)), units);
  // A stream, because libc++ has no from_chars for floating point.
  std::istringstream stream{std::string(text.substr(0, digits))};
  stream.imbue(std::locale::classic());
  double number = 0;
  if (!factor || !(stream >> number) || !stream.eof()) return std::nullopt;
  if (!(number >= 0 && number < 0x1p63 && number * *factor < 0x1p63)) return std::nullopt;
  return number * *factor;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string normalised(std::string_view word) {
  std::string result;
  for (const char byte : word) {
    if (byte == '-' || byte == '_' || blanks.find(byte) != std::string_view::npos) continue;
    result += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  return result;
}

std::optional<double> parse_share(std::string_view text) {
  const std::optional<double> share = parse_with_unit(text, {{"", 1}, {"%", 0.01}});
  return share && *share <= 1 ? share : std::nullopt;
}

std::optional<std::size_t> parse_count(std::string_view text) {
  text = trimmed(text);
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return count;
}

std::optional<std::size_t> parse_bytes(std::string_view text) {
  const std::optional<double> bytes = parse_with_unit(text, {{"", 1},
                                                             {"b", 1},
                                                             {"k", 0x1p10},
                                                             {"kb", 0x1p10},
                                                             {"kib", 0x1p10},
                                                             {"m", 0x1p20},
                                                             {"mb", 0x1p20},
                                                             {"mib", 0x1p20},
                                                             {"g", 0x1p30},
                                                             {"gb", 0x1p30},
                                                             {"gib", 0x1p30}});
  if (!bytes) return std::nullopt;
  return static_cast<std::size_t>(*bytes);
}

std::optional<std::chrono::nanoseconds> parse_time(std::string_view text) {
  if (trimmed(text) == "0") return std::chrono::nanoseconds::zero();
  const std::optional<double> time = parse_with_unit(
      text,
      {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}});
  if (!time) return std::nullopt;
  return std::chrono::nanoseconds(std::llround(*time));
}

std::optional<int> parse_signal(std::string_view text) {
  const std::optional<std::size_t> number = parse_count(text);
  const std::string word = normalised(text);
  for (int signal = 1; signal < platform::signal_limit; ++signal) {
    const char* name = platform::signal_name(signal);
    const bool named =
        name != nullptr && (normalised(name) == word || normalised(name) == "sig" + word);
    if (!named && number != static_cast<std::size_t>(signal)) continue;
    if (platform::is_ordinary_signal(signal) && !platform::asks_to_end(signal)) return signal;
  }
  return std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = normalised(text);
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

}  // namespace runtime
RECFN_NAMESPACE_END
