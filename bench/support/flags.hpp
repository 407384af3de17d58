// Typed command-line flags, so that every benchmark program is driven the same way.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// Binds flags to variables, whose present values are the defaults:
///
///   int runs = 100;
///   bench::Flags("What this program measures.").add("runs", runs, "How often").parse(argc, argv);
///
/// A value is given as `--name=value` or `--name value`. A bool is `--name` or `--name=false`, and
/// a list is separated by commas. Numbers must be finite and no less than `minimum`.
class Flags {
 public:
  explicit Flags(std::string purpose);

  Flags& add(std::string name, bool& value, std::string help);
  Flags& add(std::string name, int& value, std::string help, int minimum = 1);
  Flags& add(std::string name, double& value, std::string help, double minimum = 0);
  Flags& add(std::string name, std::string& value, std::string help);
  Flags& add(std::string name, std::vector<int>& values, std::string help, int minimum = 1);
  /// Each item must be one of `choices`.
  Flags& add(std::string name, std::vector<std::string>& values, std::string help,
             std::vector<std::string> choices);

  /// Exits with 0 after `--help`, and with 2 after naming a bad flag or value on stderr.
  void parse(int argc, const char* const* argv) const;

 private:
  struct Flag {
    std::string name;
    std::string help;
    std::string default_value;
    std::string expected;
    std::function<bool(std::string_view)> assign;
    bool needs_value = true;
  };

  Flags& add(Flag flag);
  void print_help(std::string_view program) const;

  std::string purpose_;
  std::vector<Flag> flags_;
};

}  // namespace bench
