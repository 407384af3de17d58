// What the Timer shows only to a person who is watching.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>

#include <recfn/timer/measurement.hpp>

#include "base/terminal.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

/// One line on stderr that appears after a second, is rewritten each second, and is erased at the
/// end. It is short, because a line that wraps cannot be rewritten.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted) : enabled_(wanted && base::is_terminal(stderr)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_second_ > 0) std::fputs("\r\x1b[K", stderr);
  }

  void update(std::size_t count, const char* noun, Seconds used, Seconds limit) {
    if (!enabled_ || used.count() < shown_second_ + 1) return;
    shown_second_ = used.count();
    std::fprintf(stderr, "\r\x1b[Ktiming: %zu %s, %.0f s, %.0f%% of the time allowed", count, noun,
                 used.count(), 100 * std::min(used / limit, 1.0));
    std::fflush(stderr);
  }

 private:
  bool enabled_;
  double shown_second_ = 0;
};

}  // namespace timing
RECFN_NAMESPACE_END
