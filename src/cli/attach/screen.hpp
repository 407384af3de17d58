// The whole terminal, for as long as this object lasts: keys come one at a time, and what was on
// the screen comes back afterwards, also on Ctrl-Z.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace cli {

class Screen {
 public:
  struct Size {
    std::size_t columns;
    std::size_t lines;
  };

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  Size size() const;
  /// Does nothing if the screen shows them already.
  void show(const std::vector<std::string>& lines);
  /// Each is a character, or a key's whole escape sequence.
  std::vector<std::string> wait_for_keys(std::chrono::milliseconds timeout);

 private:
  std::string shown_;
  bool has_keyboard_;
};

}  // namespace cli
RECFN_NAMESPACE_END
