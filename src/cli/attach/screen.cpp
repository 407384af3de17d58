#include "cli/attach/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>

#include "base/errno_keeper.hpp"
#include "base/utf8.hpp"
#include "cli/terminal.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

termios users_mode;
bool has_users_mode = false;
volatile std::sig_atomic_t must_redraw = 0;

void send_to_terminal(std::string_view codes) {
  // Nothing is left to do about a terminal that has gone.
  if (::write(STDOUT_FILENO, codes.data(), codes.size()) < 0) return;
}

// The other screen, with no cursor and no wrapping.
void take_terminal() {
  termios mode = users_mode;
  mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  mode.c_cc[VMIN] = 1;
  mode.c_cc[VTIME] = 0;
  if (has_users_mode) ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  send_to_terminal("\x1b[?1049h\x1b[?25l\x1b[?7l");
  must_redraw = 1;
}

void give_terminal_back() {
  send_to_terminal("\x1b[?7h\x1b[?25h\x1b[?1049l");
  if (has_users_mode) ::tcsetattr(STDIN_FILENO, TCSANOW, &users_mode);
}

void on_terminal_signal(int signal) {
  const base::ErrnoKeeper keeper;
  must_redraw = 1;
  if (signal == SIGWINCH) return;
  give_terminal_back();
  if (signal == SIGQUIT) ::_exit(128 + SIGQUIT);
  std::raise(SIGSTOP);
  take_terminal();
}

std::string take_key(std::string_view& typed) {
  const std::string_view all = typed;
  if (all.size() > 2 && all[0] == '\x1b' && (all[1] == '[' || all[1] == 'O')) {
    typed.remove_prefix(std::min(all.find_first_not_of("0123456789;", 2), all.size() - 1) + 1);
    return "\x1b[" + std::string(all.substr(2, all.size() - typed.size() - 2));
  }
  base::take_character(typed);
  return std::string(all.substr(0, all.size() - typed.size()));
}

}  // namespace

Screen::Screen() : has_keyboard_(::tcgetattr(STDIN_FILENO, &users_mode) == 0) {
  has_users_mode = has_keyboard_;
  take_terminal();
  for (const int signal : {SIGWINCH, SIGTSTP, SIGQUIT}) std::signal(signal, on_terminal_signal);
}

Screen::~Screen() {
  for (const int signal : {SIGWINCH, SIGTSTP, SIGQUIT}) std::signal(signal, SIG_DFL);
  give_terminal_back();
}

Screen::Size Screen::size() const {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return {80, 24};
  return {size.ws_col, size.ws_row};
}

void Screen::show(const std::vector<std::string>& lines) {
  std::string text = "\x1b[H";
  for (const std::string& line : lines)
    text.append(&line == lines.data() ? "" : "\r\n").append("\x1b[K").append(line);
  if (text == shown_ && must_redraw == 0) return;
  must_redraw = 0;
  shown_ = text;
  print_text(stdout, text);
}

std::vector<std::string> Screen::wait_for_keys(std::chrono::milliseconds timeout) {
  pollfd keyboard{has_keyboard_ ? STDIN_FILENO : -1, POLLIN, 0};
  if (::poll(&keyboard, 1, static_cast<int>(timeout.count())) <= 0) return {};
  char bytes[256];
  const ssize_t count = ::read(STDIN_FILENO, bytes, sizeof bytes);
  has_keyboard_ = count > 0;
  std::vector<std::string> keys;
  for (std::string_view typed(bytes, has_keyboard_ ? static_cast<std::size_t>(count) : 0);
       !typed.empty();) {
    keys.push_back(take_key(typed));
  }
  return keys;
}

}  // namespace cli
RECFN_NAMESPACE_END
