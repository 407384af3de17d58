// Flags are the options of RECFN under another spelling, and the same parser reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/settings.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

struct Flag {
  std::string name;
  std::string value{};
};
using Flags = std::vector<Flag>;

/// As the value of RECFN.
std::string as_variable(const Flags& flags);

/// Adds `summary` unless the flags ask for some result, and `throttle_trace` to a budget on a
/// trace.
Flags with_defaults(Flags flags);

/// Throws std::invalid_argument for the first mistake.
runtime::Settings settings_of(const Flags& flags);

/// Whether the option says only what a table looks like.
bool shapes_table(std::string_view name);
/// Whether the option says only where a result goes, or what it looks like.
bool shapes_output(std::string_view name);

}  // namespace cli
RECFN_NAMESPACE_END
