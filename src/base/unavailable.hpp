// The error for a feature that this system lacks.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

#include "base/system.hpp"

RECFN_BASE_BEGIN

inline constexpr const char* allocations_unavailable =
    "recfn: counting allocations is available only on Linux with glibc";

inline std::string not_available(std::string_view feature) {
  return std::string(feature) +
         (on_windows ? " is not available on Windows" : " is available only on Linux");
}

[[noreturn]] inline void refuse_as_unavailable(std::string_view feature) {
  throw std::system_error(std::make_error_code(std::errc::function_not_supported),
                          "recfn: " + not_available(feature));
}

RECFN_BASE_END
