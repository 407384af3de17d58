#include "platform/output.hpp"

#include <io.h>

#include <cstdio>
#include <iterator>

#include "base/errno_keeper.hpp"
#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// A console would read bytes by its code page, which is the host's to choose.
void write_to_console(HANDLE console, std::string_view text) noexcept {
  wchar_t wide[1024];
  while (!text.empty()) {
    std::size_t size = text.substr(0, std::size(wide)).size();
    for (int back = 0; back < 3 && size < text.size() && (text[size] & 0xC0) == 0x80; ++back)
      --size;
    const int units = ::MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(size), wide,
                                            std::size(wide));
    DWORD written = 0;
    if (!::WriteConsoleW(console, wide, static_cast<DWORD>(units), &written, nullptr)) return;
    text.remove_prefix(size);
  }
}

}  // namespace

void write_to_stderr(std::string_view text) noexcept {
  const base::ErrnoKeeper keeper;
  if (_fileno(stderr) != 2) return;
  const auto handle = reinterpret_cast<HANDLE>(::_get_osfhandle(2));
  if (DWORD mode = 0; ::GetConsoleMode(handle, &mode)) return write_to_console(handle, text);
  DWORD written = 0;
  ::WriteFile(handle, text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
}

// Windows cannot tell whether it is free. But its own exit() waits for it too.
void flush_stdout_if_free() noexcept {
  std::fflush(stdout);
  std::fflush(stderr);
}

}  // namespace platform
RECFN_NAMESPACE_END
