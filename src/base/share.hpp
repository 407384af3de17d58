// The check for a rate, a budget or a quantile.
#pragma once

#include <stdexcept>
#include <string>

#include "base/text.hpp"

RECFN_BASE_BEGIN

/// Throws std::invalid_argument, naming `what` and the value, unless it is in [0, 1].
inline void check_share(const char* what, double share) {
  if (share >= 0 && share <= 1) return;
  std::string message = std::string("recfn: ") + what + " must be in [0, 1], not ";
  append_number(message, share);
  throw std::invalid_argument(message);
}

RECFN_BASE_END
