// Reads the values of options. None of this depends on the locale, and each gives nothing for text
// that is not wholly what it expects. Spaces around a number and the case of a unit do not matter.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace runtime {

std::string_view trimmed(std::string_view text);

/// In lower case, without spaces, hyphens or underscores.
std::string normalised(std::string_view word);

/// "0.01" or "1%", in [0, 1].
std::optional<double> parse_share(std::string_view text);

std::optional<std::size_t> parse_count(std::string_view text);

/// "65536", "64K", "1.5 MB" or "2GiB". All units are powers of 1024.
std::optional<std::size_t> parse_bytes(std::string_view text);

/// "250ms" or "1.5 s"; the unit is ns, us, ms, s, m, min or h, and only 0 needs none.
std::optional<std::chrono::nanoseconds> parse_time(std::string_view text);

/// "USR2", "SIGUSR2" or a number, if a program can catch it and still be ended in the usual ways.
std::optional<int> parse_signal(std::string_view text);

/// "1", "true", "yes" or "on", and their opposites.
std::optional<bool> parse_switch(std::string_view text);

}  // namespace runtime
RECFN_NAMESPACE_END
