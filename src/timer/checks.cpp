// The wording of refusals.
#include "timer/checks.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

RECFN_NAMESPACE_BEGIN
namespace timing {

void refuse(std::string_view name, std::string_view expected, double value) {
  throw std::invalid_argument(fmt::format("recfn: {} must be {}, not {}", name, expected, value));
}

void require_positive(std::string_view name, double value) {
  if (!std::isfinite(value) || value <= 0) refuse(name, "finite and above 0", value);
}

void require_not_negative(std::string_view name, double value) {
  if (!std::isfinite(value) || value < 0) refuse(name, "finite and at least 0", value);
}

void require_run_times(Seconds min_run_time, Seconds max_run_time) {
  require_not_negative("min_run_time", min_run_time.count());
  require_positive("max_run_time", max_run_time.count());
}

}  // namespace timing
RECFN_NAMESPACE_END
