// One side of a comparison of benchmarks: a Google Benchmark program, or one that serves Timers, in
// one layout or several.
#pragma once

#include <memory>

#include "compare/launch.hpp"
#include "compare/readings.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// How to run one benchmark.
struct RunOptions {
  std::string name{};
  Seconds min_time{};
  /// Discards the first iteration, which pays for whatever is set up lazily.
  bool warm_up = false;
  std::size_t layout = 0;
  /// Shifts the stack and the heap by about this many bytes.
  std::size_t padding = 0;
  std::optional<int> cpu{};
  /// Makes the count of waits comparable to that of `Program::idle_launch`.
  bool count_waits = false;
};

class Program {
 public:
  enum class Kind { unmodified, linked_main, timers };

  /// `source` is a program, a folder of them, or else a command line. It is launched, to list its
  /// benchmarks. Messages call it `side`.
  Program(std::string side, const std::string& source, std::vector<std::string> arguments,
          const TimeLimits& limits);

  const std::string& side() const { return side_; }
  Kind kind() const { return kind_; }
  std::size_t layouts() const { return commands_.size(); }
  /// Every benchmark's name, and perhaps other lines if `prints_other_lines`.
  const std::vector<std::string>& names() const { return names_; }
  bool prints_other_lines() const { return prints_other_lines_; }
  /// A launch that ran no benchmark.
  const platform::ChildEnding& idle_launch() const { return idle_launch_; }

 private:
  friend class BenchmarkRun;

  platform::ChildOptions child_options(std::size_t layout,
                                       const std::vector<std::string>& flags) const;
  void list_names();
  void find_unlisted_names();

  std::string side_;
  std::vector<std::vector<std::string>> commands_;
  std::vector<std::string> arguments_;
  const TimeLimits& limits_;
  Kind kind_ = Kind::unmodified;
  std::vector<std::string> names_;
  bool prints_other_lines_ = false;
  platform::ChildEnding idle_launch_;
};

/// A launch for one name. It gives a reading for each benchmark of that name.
class BenchmarkRun {
 public:
  /// It starts to measure at once, unless it `takes_turns`, which an unmodified program cannot.
  BenchmarkRun(const Program& program, const RunOptions& options, bool takes_turns);

  /// Waits until it is ready for its first turn.
  void wait_until_ready();
  std::vector<Reading> take_turn();
  /// Waits for its end, and gives the readings of a run that was not asked to take turns.
  std::vector<Reading> finish();

  /// Valid after `finish`.
  const platform::ChildEnding& ending() const { return ending_; }
  const Launch& launch() const { return *launch_; }

 private:
  std::vector<Reading> own_readings(std::string_view json) const;

  platform::MemoryFile results_;
  std::unique_ptr<Launch> launch_;
  std::string request_;
  std::string name_;
  bool needs_one_turn_;
  platform::ChildEnding ending_;
};

}  // namespace comparing
RECFN_NAMESPACE_END
