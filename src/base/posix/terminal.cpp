#include "base/terminal.hpp"

#include <unistd.h>

#include <string_view>

RECFN_BASE_BEGIN

bool is_terminal(std::FILE* stream) noexcept {
  const char* kind = std::getenv("TERM");
  return ::isatty(fileno(stream)) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

RECFN_BASE_END
