#include "platform/linux/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <system_error>

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

constexpr std::size_t longest_output = 64 << 20;
constexpr std::size_t longest_errors = 4096;

[[noreturn]] void fail_to(const char* action) {
  throw std::system_error(errno, std::generic_category(), std::string("cannot ") + action);
}

// What all children have in common.
struct Children {
  Children() {
    sigset_t watched;
    ::sigemptyset(&watched);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      // One that is ignored, as under nohup, would arrive once it is blocked.
      struct sigaction action {};
      ::sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) ::sigaddset(&watched, signal);
    }
    // While it is ignored, the kernel keeps no exit status.
    std::signal(SIGCHLD, SIG_DFL);
    ::sigaddset(&watched, SIGCHLD);
    ::sigprocmask(SIG_BLOCK, &watched, &original_mask);
    if (!signals.adopt(::signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)))
      fail_to("watch for signals");
  }

  void throw_if_stopped() const {
    for (signalfd_siginfo one{}; ::read(signals.get(), &one, sizeof one) > 0;) {
      if (one.ssi_signo != SIGCHLD) throw StopRequested{static_cast<int>(one.ssi_signo)};
    }
  }

  sigset_t original_mask{};
  base::Descriptor signals;
  std::vector<const MemoryFile*> error_files;
};

Children& children() {
  static Children all;
  return all;
}

void keep_on_cpu(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  ::sched_setaffinity(0, sizeof only, &only);
}

// The parent has one thread, so the child may allocate.
[[noreturn]] void become_program(ChildOptions options, pid_t parent, int output, int errors,
                                 int channel) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(127);
  if (options.cpu) keep_on_cpu(*options.cpu);
  if (options.fixed_addresses) ::personality(::personality(0xffffffff) | ADDR_NO_RANDOMIZE);

  const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  ::dup2(nothing, STDIN_FILENO);
  ::dup2(options.keep_output ? output : nothing, STDOUT_FILENO);
  ::dup2(errors, STDERR_FILENO);
  if (channel >= 0)
    ::setenv(options.channel_variable.c_str(), std::to_string(::dup(channel)).c_str(), 1);
  for (std::string& variable : options.variables) ::putenv(variable.data());

  std::vector<char*> arguments;
  arguments.reserve(options.command.size() + 1);
  for (std::string& word : options.command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  ::sigprocmask(SIG_SETMASK, &children().original_mask, nullptr);
  ::execvp(options.command.front().c_str(), arguments.data());
  std::fprintf(stderr, "cannot run '%s': %s\n", arguments[0], std::strerror(errno));
  ::_exit(127);
}

base::Seconds to_seconds(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// It can be read until the process is reaped. Some kernels do not keep it.
std::optional<base::Seconds> cpu_time_of_first_thread(pid_t process) {
  long long nanoseconds = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/schedstat") >> nanoseconds;
  if (nanoseconds == 0) return std::nullopt;
  return std::chrono::nanoseconds(nanoseconds);
}

off_t size_of_file(int file) {
  struct stat status {};
  return ::fstat(file, &status) == 0 ? status.st_size : 0;
}

}  // namespace

MemoryFile::MemoryFile() {
  if (!file_.adopt(::memfd_create("recfn", MFD_CLOEXEC))) fail_to("make a file in memory");
}

// Through this process, so that it also reaches a program whose wrapper closes descriptors.
std::string MemoryFile::path() const {
  return "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(descriptor());
}

std::string MemoryFile::tail(std::size_t limit) const {
  const off_t size = size_of_file(descriptor());
  std::string text(std::min(static_cast<std::size_t>(size), limit), '\0');
  const ssize_t count =
      ::pread(descriptor(), text.data(), text.size(), size - static_cast<off_t>(text.size()));
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return text;
}

void MemoryFile::keep_only_tail(std::size_t limit) const {
  const off_t excess = size_of_file(descriptor()) - static_cast<off_t>(limit);
  if (excess > 0) ::fallocate(descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, excess);
}

std::optional<int> current_cpu() {
  const int cpu = ::sched_getcpu();
  return cpu >= 0 && cpu < CPU_SETSIZE ? std::optional(cpu) : std::nullopt;
}

ChildProcess::ChildProcess(const ChildOptions& options) {
  children().throw_if_stopped();
  base::Descriptor its_end;
  if (!options.channel_variable.empty()) {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail_to("make a socket");
    channel_.adopt(ends[0]);
    its_end.adopt(ends[1]);
  }
  const pid_t parent = ::getpid();
  started_ = std::chrono::steady_clock::now();
  process_ = ::fork();
  if (process_ < 0) fail_to("start a process");
  if (process_ == 0)
    become_program(options, parent, output_.descriptor(), errors_.descriptor(), its_end.get());
  // Both do this, so that the group exists whichever runs first.
  ::setpgid(process_, process_);
  children().error_files.push_back(&errors_);
}

ChildProcess::~ChildProcess() {
  std::vector<const MemoryFile*>& files = children().error_files;
  files.erase(std::find(files.begin(), files.end(), &errors_));
  if (ending_) return;
  ::kill(-process_, SIGKILL);
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

// The process is reaped last, so that its id still stands for its group.
bool ChildProcess::has_ended() {
  if (ending_) return true;
  siginfo_t state{};
  ::waitid(P_PID, static_cast<id_t>(process_), &state, WEXITED | WNOHANG | WNOWAIT);
  if (state.si_pid == 0) return false;
  ChildEnding& ending = ending_.emplace();
  ending.real_time = std::chrono::steady_clock::now() - started_;
  const std::optional<base::Seconds> first_thread = cpu_time_of_first_thread(process_);
  ::kill(-process_, SIGKILL);

  int status = 0;
  rusage usage{};
  ::wait4(process_, &status, 0, &usage);
  ending.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ending.cpu_time = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime);
  ending.cpu_time_of_others =
      std::max(ending.cpu_time - first_thread.value_or(ending.real_time), base::Seconds(0));
  ending.waits = usage.ru_nvcsw;
  return true;
}

// False at the deadline. It wakes now and then, lest a child that prints without end fill memory.
bool ChildProcess::sleep_until_event(Deadline deadline, bool of_channel) {
  using std::chrono::milliseconds;
  const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) return false;
  pollfd events[] = {{children().signals.get(), POLLIN, 0},
                     {of_channel ? channel_.get() : -1, POLLIN, 0}};
  if (::poll(events, 2, static_cast<int>(std::min(left, milliseconds(200)).count())) == 0) {
    output_.keep_only_tail(longest_output);
    for (const MemoryFile* file : children().error_files) file->keep_only_tail(longest_errors);
  }
  if (events[0].revents != 0) children().throw_if_stopped();
  return true;
}

std::optional<ChildEnding> ChildProcess::wait(Deadline deadline) {
  while (!has_ended() && sleep_until_event(deadline, false)) continue;
  return ending_;
}

void ChildProcess::send(std::string_view message) {
  const std::string bytes = std::string(message) + '\0';
  ::send(channel_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void ChildProcess::read_channel() {
  char buffer[4096];
  ssize_t count = 0;
  while (channel_ && (count = ::recv(channel_.get(), buffer, sizeof buffer, MSG_DONTWAIT)) > 0) {
    received_.append(buffer, static_cast<std::size_t>(count));
    if (received_.back() == '\0' || received_.size() > longest_output) break;
  }
  if (count == 0 || (count < 0 && errno != EAGAIN) || received_.size() > longest_output)
    close_channel();
}

std::optional<std::string> ChildProcess::receive(Deadline deadline) {
  for (;;) {
    const bool ended = has_ended();
    read_channel();
    if (const std::size_t end = received_.find('\0'); end != std::string::npos) {
      std::string message = received_.substr(0, end);
      received_.erase(0, end + 1);
      return message;
    }
    if (ended || !sleep_until_event(deadline, true)) return std::nullopt;
  }
}

std::string ChildProcess::output() const { return output_.tail(longest_output); }

std::string ChildProcess::errors() const { return errors_.tail(longest_errors); }

}  // namespace platform
RECFN_NAMESPACE_END
