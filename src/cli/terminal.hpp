// What the command shows. Colour and progress appear only on a terminal.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdio>
#include <string>
#include <string_view>

#include "base/terminal.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

using base::is_terminal;
using base::wants_color;

/// Throws std::system_error if the stream does not take it.
void print_text(std::FILE* stream, std::string_view text);
/// The same, with the first line in bold.
void print_table(std::FILE* stream, std::string table);

/// Each writes one line on stderr.
void tell(std::string_view message);
void tell_error(std::string_view message);

/// A line on stderr that says what is being done, for as long as this object lasts.
class Progress {
 public:
  explicit Progress(std::string_view activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();
};

}  // namespace cli
RECFN_NAMESPACE_END
