#include "base/terminal.hpp"

#include <io.h>

#include "base/windows/api.hpp"

RECFN_BASE_BEGIN

bool is_terminal(std::FILE* stream) noexcept {
  const int descriptor = _fileno(stream);
  DWORD mode = 0;
  return descriptor >= 0 &&
         ::GetConsoleMode(reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor)), &mode) &&
         (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

RECFN_BASE_END
