// Parses the benchmark programs' flags.
#include "support/flags.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <locale>
#include <sstream>
#include <utility>

namespace bench {
namespace {

template <class Number>
bool parse_number(std::string_view text, Number minimum, Number& result) {
  std::istringstream in{std::string(text)};
  in.imbue(std::locale::classic());
  Number value{};
  if (!(in >> value) || !in.eof() || !std::isfinite(value) || value < minimum) return false;
  result = value;
  return true;
}

template <class Item, class ParseItem>
bool parse_list(std::string_view text, std::vector<Item>& result, const ParseItem& parse_item) {
  result.clear();
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    if (!parse_item(text.substr(begin, end - begin), result.emplace_back())) return false;
    begin = end + 1;
  }
  return true;
}

template <class Value>
std::string show(const Value& value) {
  std::ostringstream out;
  out << std::boolalpha << value;
  return out.str();
}

template <class Item>
std::string show(const std::vector<Item>& items) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : ",") + show(item);
  return text;
}

[[noreturn]] void refuse(std::string_view program, const std::string& reason) {
  std::cerr << program << ": " << reason << " (--help lists the flags)\n";
  std::exit(2);
}

}  // namespace

Flags::Flags(std::string purpose) : purpose_(std::move(purpose)) {}

Flags& Flags::add(Flag flag) {
  flags_.push_back(std::move(flag));
  return *this;
}

Flags& Flags::add(std::string name, bool& value, std::string help) {
  const auto assign = [&value](std::string_view text) {
    value = text == "true";
    return value || text == "false";
  };
  return add({std::move(name), std::move(help), show(value), "true or false", assign, false});
}

Flags& Flags::add(std::string name, int& value, std::string help, int minimum) {
  return add({std::move(name), std::move(help), show(value),
              "a whole number of at least " + show(minimum),
              [&value, minimum](auto text) { return parse_number(text, minimum, value); }});
}

Flags& Flags::add(std::string name, double& value, std::string help, double minimum) {
  return add({std::move(name), std::move(help), show(value),
              "a number of at least " + show(minimum),
              [&value, minimum](auto text) { return parse_number(text, minimum, value); }});
}

Flags& Flags::add(std::string name, std::string& value, std::string help) {
  return add({std::move(name), std::move(help), value, "text", [&value](std::string_view text) {
                value = text;
                return true;
              }});
}

Flags& Flags::add(std::string name, std::vector<int>& values, std::string help, int minimum) {
  const auto item = [minimum](std::string_view text, int& value) {
    return parse_number(text, minimum, value);
  };
  return add({std::move(name), std::move(help), show(values),
              "whole numbers of at least " + show(minimum) + ", separated by commas",
              [&values, item](auto text) { return parse_list(text, values, item); }});
}

Flags& Flags::add(std::string name, std::vector<std::string>& values, std::string help,
                  std::vector<std::string> choices) {
  std::string expected = "one or more of " + show(choices);
  const auto item = [choices = std::move(choices)](std::string_view text, std::string& value) {
    value = text;
    return std::find(choices.begin(), choices.end(), value) != choices.end();
  };
  return add({std::move(name), std::move(help), show(values), std::move(expected),
              [&values, item](auto text) { return parse_list(text, values, item); }});
}

void Flags::print_help(std::string_view program) const {
  std::cout << "Usage: " << program << " [--flag=value]...\n" << purpose_ << "\n\n";
  for (const Flag& flag : flags_) {
    std::cout << "  --" << flag.name << '=' << flag.default_value << "\n      " << flag.help << " ("
              << flag.expected << ")\n";
  }
}

void Flags::parse(int argc, const char* const* argv) const {
  std::string_view program = argv[0];
  program.remove_prefix(program.rfind('/') + 1);
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument == "--help" || argument == "-h") {
      print_help(program);
      std::exit(0);
    }
    const std::size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    const auto flag = std::find_if(flags_.begin(), flags_.end(),
                                   [&](const Flag& known) { return "--" + known.name == name; });
    if (flag == flags_.end()) refuse(program, "unknown flag '" + name + "'");

    std::string_view value = "true";
    if (equals != std::string::npos) {
      value = std::string_view(argument).substr(equals + 1);
    } else if (flag->needs_value) {
      if (++i == argc) refuse(program, name + " needs a value: " + flag->expected);
      value = argv[i];
    }
    if (!flag->assign(value)) {
      refuse(program, name + " takes " + flag->expected + ", not '" + std::string(value) + "'");
    }
  }
}

}  // namespace bench
