#include "platform/clock.hpp"
#include "platform/linux/system_file.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

bool system_trusts_counter(std::string_view counter, bool cpu_claims_steady) noexcept {
  char in_use[64];
  char available[256];
  return counter_is_trusted(
      counter, cpu_claims_steady,
      read_first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", in_use),
      read_first_line("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                      available));
}

}  // namespace platform
RECFN_NAMESPACE_END
