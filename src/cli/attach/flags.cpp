#include "cli/attach/flags.hpp"

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <stdexcept>

#include "runtime/quantities.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

constexpr std::chrono::nanoseconds century = std::chrono::hours(24 * 36525);

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::chrono::nanoseconds time_of(const std::string& flag, const std::string& text) {
  const std::optional<std::chrono::nanoseconds> time = runtime::parse_time(text);
  if (time < std::chrono::milliseconds(1)) {
    throw std::invalid_argument(flag + " takes a time of 1ms or more, such as 10s, not '" + text +
                                "'");
  }
  return std::min(*time, century);
}

// The defaults go first, so that the user's flags replace them.
Flags with_attach_defaults(const Flags& given) {
  Flags flags{{"memory", "32M"}, {"budget", "1%"}};
  for (const Flag& flag : given) {
    const bool ends_budget = flag.name == "budget" && (runtime::parse_share(flag.value) == 0.0 ||
                                                       runtime::parse_switch(flag.value) == false);
    if (!ends_budget) {
      flags.push_back(flag);
      continue;
    }
    const auto is_budget = [](const Flag& each) { return each.name == "budget"; };
    flags.erase(std::remove_if(flags.begin(), flags.end(), is_budget), flags.end());
  }
  return with_defaults(flags);
}

}  // namespace

bool takes_option(AttachVerb verb, std::string_view name) {
  if (is_among(name,
               {"metrics", "flight", "every", "allow_attach", "help", "throttle_trace", "interval",
                "slow", "signal", "crash", "ring", "dump_size", "max_dumps", "dump_interval"}))
    return false;
  return verb == AttachVerb::record || !is_among(name, {"summary", "out", "min_duration", "inputs",
                                                        "outputs", "label", "prefix"});
}

AttachPlan plan_of(const AttachRequest& request) {
  const std::size_t process = runtime::parse_count(request.process).value_or(0);
  if (process == 0 || process > std::numeric_limits<std::int32_t>::max()) {
    throw std::invalid_argument("'" + request.process +
                                "' is not a process id; find one with pidof NAME");
  }
  const Flags flags = with_attach_defaults(request.flags);
  AttachPlan plan{static_cast<std::uint32_t>(process),
                  request.duration.empty() ? century : time_of("--for", request.duration),
                  time_of("--wait", request.wait),
                  time_of("--refresh", request.refresh),
                  request.trusts_allocator,
                  settings_of(flags),
                  {}};
  Flags for_host;
  std::copy_if(flags.begin(), flags.end(), std::back_inserter(for_host),
               [](const Flag& flag) { return !shapes_output(flag.name); });
  if (plan.settings.wants_summary()) for_host.push_back({"summary"});
  if (!plan.settings.trace_files.empty()) for_host.push_back({"out", "unwritten.pftrace"});
  plan.options = as_variable(for_host);
  return plan;
}

}  // namespace cli
RECFN_NAMESPACE_END
