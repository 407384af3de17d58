#include "cli/options.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

RECFN_NAMESPACE_BEGIN
namespace cli {

std::string as_variable(const Flags& flags) {
  std::string text;
  for (const auto& [name, value] : flags) {
    text.append(text.empty() ? "" : ",").append(name);
    if (value.empty()) continue;
    const char quote = value.find('"') == std::string::npos ? '"' : '\'';
    if (value.find(quote) != std::string::npos) {
      throw std::invalid_argument("--" + name +
                                  " cannot take both kinds of quotation mark in one value");
    }
    text.append(1, '=').append(1, quote).append(value).append(1, quote);
  }
  return text;
}

Flags with_defaults(Flags flags) {
  const auto has = [&](std::string_view name) {
    return std::any_of(flags.begin(), flags.end(),
                       [&](const Flag& flag) { return flag.name == name; });
  };
  if (!has("summary") && !has("out")) flags.push_back({"summary"});
  const runtime::Settings settings = runtime::parse_settings(as_variable(flags));
  if (settings.overhead_budget > 0 && settings.needs_profiler())
    flags.push_back({"throttle_trace"});
  return flags;
}

runtime::Settings settings_of(const Flags& flags) {
  runtime::Settings settings = runtime::parse_settings(as_variable(flags));
  if (settings.mistakes.empty()) return settings;
  std::string message = settings.mistakes.front();
  constexpr std::string_view where = " in RECFN";
  constexpr std::string_view ignoring = "ignoring";
  if (const std::size_t at = message.rfind(where); at != std::string::npos)
    message.erase(at, where.size());
  if (message.rfind(ignoring, 0) == 0) message.replace(0, ignoring.size(), "cannot take");
  throw std::invalid_argument(message);
}

bool shapes_table(std::string_view name) {
  constexpr std::string_view names[] = {"sort", "reverse", "limit", "tree", "locations"};
  return std::find(std::begin(names), std::end(names), name) != std::end(names);
}

bool shapes_output(std::string_view name) {
  return shapes_table(name) || name == "summary" || name == "out" || name == "label" ||
         name == "prefix";
}

}  // namespace cli
RECFN_NAMESPACE_END
