// Reads the flags that record and top share.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "cli/verbs.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

enum class AttachVerb : std::uint8_t { record, top };

/// Whether an option of RECFN is a flag of the verb.
bool takes_option(AttachVerb verb, std::string_view name);

struct AttachPlan {
  std::uint32_t process = 0;
  /// A century if none was given.
  std::chrono::nanoseconds duration{};
  std::chrono::nanoseconds wait{};
  std::chrono::nanoseconds refresh{};
  bool trusts_allocator = false;
  runtime::Settings settings;
  /// For the host: it names none of the user's files.
  std::string options;
};

/// Throws std::invalid_argument for the first mistake.
AttachPlan plan_of(const AttachRequest& request);

}  // namespace cli
RECFN_NAMESPACE_END
