// Has the command read and write UTF-8 on Windows, as it does elsewhere.
#include <fcntl.h>
#include <io.h>

#include <cstdio>

#include "base/path_text.hpp"
#include "base/windows/api.hpp"
#include "cli/verbs.hpp"

#ifdef __MINGW32__
// Windows' shells leave wildcards to the program.
extern "C" {
int _dowildcard = -1;
}
#endif

int wmain(int count, wchar_t** arguments) {
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(recfn::base::to_utf8(arguments[i]));

  // A console must get each character whole.
  for (std::FILE* stream : {stdout, stderr}) {
    ::_setmode(_fileno(stream), _O_BINARY);
    std::setvbuf(stream, nullptr, _IOFBF, 1 << 16);
  }
  const UINT code_page = ::GetConsoleOutputCP();
  ::SetConsoleOutputCP(CP_UTF8);
  const int status = recfn::cli::run_command(std::move(words));
  std::fflush(nullptr);
  ::SetConsoleOutputCP(code_page);
  return status;
}
