// Whether a person is watching a stream.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Whether it is a terminal that takes escape sequences.
bool is_terminal(std::FILE* stream) noexcept;

inline bool wants_color(std::FILE* stream) noexcept {
  const char* refusal = std::getenv("NO_COLOR");
  return (refusal == nullptr || *refusal == '\0') && is_terminal(stream);
}

RECFN_BASE_END
