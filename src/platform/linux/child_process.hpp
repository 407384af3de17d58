// Programs that the command launches to measure them. Not part of the libraries, and for one
// thread.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "base/units.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

using Deadline = std::chrono::steady_clock::time_point;

/// Thrown by a wait when a signal asks this process to end. From the first launch on, SIGINT,
/// SIGTERM, SIGHUP and SIGQUIT are blocked and arrive only in this way.
struct StopRequested {
  int signal;
};

/// A file in memory that a child can open by its path. It leaves nothing behind.
class MemoryFile {
 public:
  MemoryFile();

  int descriptor() const { return file_.get(); }
  std::string path() const;
  /// Up to `limit` bytes from its end.
  std::string tail(std::size_t limit) const;
  /// Frees the memory of all but the last `limit` bytes.
  void keep_only_tail(std::size_t limit) const;

 private:
  base::Descriptor file_;
};

struct ChildOptions {
  /// The program is looked for on PATH unless its name has a slash.
  std::vector<std::string> command{};
  /// Each is NAME=value, and is added to this process's environment.
  std::vector<std::string> variables{};
  /// Keeps it on this CPU.
  std::optional<int> cpu{};
  /// Turns address space randomisation off, where that is allowed.
  bool fixed_addresses = false;
  /// Its stdout is discarded otherwise.
  bool keep_output = false;
  /// If not empty, it gets a socket for messages, and this variable holds the descriptor.
  std::string channel_variable{};
};

struct ChildEnding {
  int exit_code = 0;
  /// The signal that ended it, or 0.
  int signal = 0;
  base::Seconds real_time{};
  /// Of all its threads, and of the processes that it waited for.
  base::Seconds cpu_time{};
  /// The part of that which its first thread did not use, as far as the system tells.
  base::Seconds cpu_time_of_others{};
  /// How often it gave up its CPU to wait for something.
  long waits = 0;
};

/// The CPU that the scheduler has chosen for the calling thread.
std::optional<int> current_cpu();

/// A process in a group of its own, with nothing on stdin. Whatever is left of the group is killed
/// when the process ends, or when this object does.
class ChildProcess {
 public:
  /// A program that cannot be run exits with 127, and `errors` says why.
  explicit ChildProcess(const ChildOptions& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Gives nothing if it is still running at the deadline.
  std::optional<ChildEnding> wait(Deadline deadline);

  /// A message is text with a NUL at its end. One that the child does not take is dropped.
  void send(std::string_view message);
  /// Gives nothing if the child ends first, or the deadline comes.
  std::optional<std::string> receive(Deadline deadline);
  void close_channel() { channel_.close(); }

  std::string output() const;
  /// The end of what it wrote on stderr.
  std::string errors() const;

 private:
  bool has_ended();
  void read_channel();
  bool sleep_until_event(Deadline deadline, bool of_channel);

  MemoryFile output_;
  MemoryFile errors_;
  base::Descriptor channel_;
  std::string received_;
  std::chrono::steady_clock::time_point started_;
  int process_ = 0;
  std::optional<ChildEnding> ending_;
};

}  // namespace platform
RECFN_NAMESPACE_END
