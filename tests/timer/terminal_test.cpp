// Colour and the progress line appear on a terminal, and nowhere else.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "timer/support.hpp"

namespace timer_test {
namespace {

// What `action` writes to `descriptor` while that is a new terminal, or else a pipe.
std::string shown_on(int descriptor, bool terminal, const std::function<void()>& action) {
  std::array<int, 2> ends{};
  if (terminal) {
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
    if (ends[0] < 0 || grantpt(ends[0]) != 0 || unlockpt(ends[0]) != 0)
      throw std::runtime_error("no terminal");
    ends[1] = open(ptsname(ends[0]), O_WRONLY | O_NOCTTY);
  } else if (pipe(ends.data()) != 0) {
    throw std::runtime_error("no pipe");
  }
  std::fflush(nullptr);
  const int usual = dup(descriptor);
  dup2(ends[1], descriptor);
  action();
  std::fflush(nullptr);
  dup2(usual, descriptor);
  close(usual);
  close(ends[1]);

  std::string text;
  for (char c = 0; read(ends[0], &c, 1) == 1;) text += c;
  close(ends[0]);
  return text;
}

TEST(Terminal, TablesAreColouredUnlessNoColorIsSet) {
  Compare compare({around(1)});
  const auto coloured = [&](bool terminal) {
    const std::string text = shown_on(STDOUT_FILENO, terminal, [&] { std::cout << compare; });
    EXPECT_TRUE(contains(text, "1.00"));
    return contains(text, "\x1b[");
  };
  setenv("TERM", "xterm", 1);
  unsetenv("NO_COLOR");
  EXPECT_TRUE(coloured(true));
  EXPECT_FALSE(coloured(false));
  setenv("NO_COLOR", "1", 1);
  EXPECT_FALSE(coloured(true));
  setenv("NO_COLOR", "", 1);
  EXPECT_TRUE(coloured(true));
  compare.colorize(Compare::Color::never);
  EXPECT_FALSE(coloured(true));
}

TEST(Terminal, LongRunsShowAProgressLineAndEraseIt) {
  setenv("TERM", "xterm", 1);
  FakeClock clock;
  Timer timer = clock.timer(0.25e9).progress(true);
  const auto long_run = [&] { timer.blocked_autorange({2s}); };
  EXPECT_EQ(shown_on(STDERR_FILENO, true, long_run),
            "\r\x1b[Ktiming: 4 blocks, 1 s, 50% of the time allowed\r\x1b[K");
  EXPECT_TRUE(contains(shown_on(STDERR_FILENO, true, [&] { recfn::compare_paired(timer, timer); }),
                       " rounds, "));
  EXPECT_EQ(shown_on(STDERR_FILENO, false, long_run), "");
  EXPECT_EQ(shown_on(STDERR_FILENO, true, [&] { timer.blocked_autorange({0.5s}); }), "");
  timer.progress(false);
  EXPECT_EQ(shown_on(STDERR_FILENO, true, long_run), "");
}

}  // namespace
}  // namespace timer_test
