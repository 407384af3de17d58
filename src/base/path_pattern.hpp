// Paths and labels in which `%p` stands for the process id, and `%%` for a percent sign.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Any other percent sign stays as it is.
std::string expand_pid(std::string_view pattern, std::uint32_t pid);

bool has_pid(std::string_view pattern);

/// The pattern that expands to exactly this path.
std::string as_pattern(std::string_view path);

/// Puts the working directory before a relative pattern, so that a later chdir does not move it.
std::string anchored(std::string_view pattern);

/// Puts ".%p" before the extension if the pattern has no `%p`.
std::string with_pid(std::string_view pattern);

/// Puts a dot and the infix before the extension.
std::string with_infix(std::string_view name, std::string_view infix);

RECFN_BASE_END
