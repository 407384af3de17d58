#include "cli/terminal.hpp"

#include <cerrno>
#include <system_error>

#include "base/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

void print_text(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print the result");
}

void print_table(std::FILE* stream, std::string table) {
  if (wants_color(stream) && table.rfind("Name", 0) == 0)
    table.insert(table.find('\n'), "\x1b[0m").insert(0, "\x1b[1m");
  print_text(stream, table);
}

void tell(std::string_view message) {
  std::fprintf(stderr, "recfn: %s\n", base::printable(message).c_str());
  std::fflush(stderr);
}

void tell_error(std::string_view message) {
  constexpr std::string_view own_name = "recfn: ";
  if (message.rfind(own_name, 0) == 0) message.remove_prefix(own_name.size());
  std::fprintf(stderr, "%s %s\n", wants_color(stderr) ? "\x1b[1;31mrecfn:\x1b[0m" : "recfn:",
               base::printable(message).c_str());
}

// Wrapping is off meanwhile, so that there is only one line to erase.
Progress::Progress(std::string_view activity) {
  if (is_terminal(stderr))
    std::fprintf(stderr, "\x1b[?7l%s\x1b[?7h", base::printable(activity).c_str());
  std::fflush(stderr);
}

Progress::~Progress() {
  if (is_terminal(stderr)) std::fputs("\r\x1b[K", stderr);
  std::fflush(stderr);
}

}  // namespace cli
RECFN_NAMESPACE_END
