// Cuts the text of RECFN into options. Commas separate them, but people also write spaces,
// semicolons and quotes, all of which may be part of a path or a name as well.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// What an option's value may hold.
enum class Takes : std::uint8_t { no_such_option, quantity, path, any_text };

struct GivenOption {
  /// As it was written, for messages.
  std::string_view whole;
  std::string_view name;
  /// Without its quotes, and with `\,` made a comma.
  std::string value;
  /// The value is a path or any text, and ends in words that may have been meant as further
  /// options.
  bool may_hold_options = false;
};

/// The views point into `text`.
std::vector<GivenOption> split_options(std::string_view text,
                                       Takes (*takes)(std::string_view name));

/// Splits at each separator that no backslash precedes. Other backslashes stay, for name patterns.
std::vector<std::string> split_at(char separator, std::string_view text);

}  // namespace runtime
RECFN_NAMESPACE_END
