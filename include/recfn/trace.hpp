// A recording as plain, owned data: what Profiler and FlightRecorder give, and what `summarize`
// and `save` take. Walk it, change it, or build one by hand.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/measures.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

RECFN_NAMESPACE_BEGIN

/// Events refer to each other, and to the tables `sites`, `arguments` and `threads`, by index.
/// Their times count from `origin`. Strings are any bytes.
///
/// Whatever reads a Trace accepts any content: an index out of range means "none" (an unknown site
/// or thread is named "(unknown)"), a negative time or duration counts as 0, and a weight that is
/// not a positive finite number counts as 1.
struct Trace {
  /// The index that refers to nothing.
  static constexpr std::uint32_t none = 0xFFFFFFFF;

  enum class Clock : std::uint8_t { os, cpu_counter };

  /// What is the same for every call of a guard. Several sites may share a name.
  struct Site {
    std::string name{};
    std::string category{};
    std::string file{};
    std::string function{};
    std::uint32_t line = 0;
    /// An overhead budget skipped some of its calls, and the others carry weights to make up.
    bool throttled = false;
    /// It was even muted for a time, so those weights are rough.
    bool muted = false;
    /// `name` is that of its function. Tables and timelines then show as much of `signature`, or of
    /// its place, as tells it from other sites of that name.
    bool named_by_function = false;
    std::string signature{};
  };

  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::string,
                             std::vector<std::int64_t>>;

  struct Argument {
    std::string key{};
    Value value{};
  };

  struct Amount {
    Measure measure = Measure::cpu;
    std::uint64_t value = 0;
  };

  /// The values recorded with one event.
  struct Arguments {
    std::vector<Argument> inputs{};
    std::vector<Argument> outputs{};
    /// Of a synchronous scope: its `measures` that are not 0, without CPU time. See amount_of.
    std::vector<Amount> amounts{};
  };

  /// One call of a synchronous guard. Times are the true ones, so a scope outlasts its parent if
  /// the parent's guard was ended early.
  struct Scope {
    std::chrono::nanoseconds begin{};
    std::chrono::nanoseconds duration{};
    std::uint32_t site = none;
    /// The innermost recorded scope that was open on this thread, as an index of `scopes`. That is
    /// the scope before this one or an ancestor of it; any other value makes this scope a root.
    std::uint32_t parent = none;
    /// The number of ancestors.
    std::uint32_t depth = 0;
    std::uint32_t arguments = none;
    /// How many calls this one stands for under sampling.
    float weight = 1;
    /// Still open when the recording ended; `duration` runs up to then.
    bool unfinished = false;
    /// An exception or a longjmp ended it. Known only where inputs are recorded.
    bool exception = false;
    /// Some of its children may have been dropped, or replaced in a flight recorder's ring.
    bool children_lost = false;

    std::chrono::nanoseconds end() const noexcept { return begin + duration; }
  };

  struct Thread {
    /// The OS's id. Two threads have the same one if the OS reused it.
    std::uint64_t id = 0;
    std::string name{};
    /// In the order in which they began, so parents come first.
    std::vector<Scope> scopes{};
    /// An index of `processes`, if that is not empty.
    std::uint32_t process = 0;
  };

  /// One of the processes of a merged trace.
  struct Process {
    /// The OS's id. Processes of different machines or containers may have the same one.
    std::uint32_t id = 0;
    std::string name{};
  };

  /// One call of an async guard, which has neither parent nor children.
  struct AsyncScope {
    std::chrono::nanoseconds begin{};
    std::chrono::nanoseconds duration{};
    std::uint32_t site = none;
    std::uint32_t begin_thread = none;
    std::uint32_t end_thread = none;
    std::uint32_t arguments = none;
    float weight = 1;
    bool unfinished = false;
    bool exception = false;

    std::chrono::nanoseconds end() const noexcept { return begin + duration; }
  };

  /// An arrow from the scope that submitted a task to an outermost scope of that task.
  struct Flow {
    std::uint32_t from_thread = none;
    std::uint32_t from_scope = none;
    std::uint32_t to_thread = none;
    std::uint32_t to_scope = none;
  };

  struct Instant {
    std::chrono::nanoseconds time{};
    std::uint32_t site = none;
    std::uint32_t thread = none;
    std::uint32_t arguments = none;
  };

  /// One reading of a counter. Readings of the same name form one series for the process.
  struct Counter {
    std::chrono::nanoseconds time{};
    std::uint32_t site = none;
    std::uint32_t thread = none;
    double value = 0;
  };

  /// What was emitted but is not in the trace, for lack of memory or at one of the limits.
  struct Losses {
    /// Synchronous and async scopes.
    std::uint64_t scopes = 0;
    /// Instants, counter readings and flows.
    std::uint64_t events = 0;
    /// Inputs and outputs of events that were kept.
    std::uint64_t arguments = 0;
  };

  std::uint32_t process_id = 0;
  std::string process_name{};
  /// Why the trace was taken, such as what set off a flight recorder's dump. May be empty.
  std::string reason{};

  /// What measured the times.
  Clock clock = Clock::os;
  /// Time zero on CLOCK_MONOTONIC, which all processes of a machine share.
  std::chrono::nanoseconds origin{};
  /// Time zero since the Unix epoch, or 0 if unknown.
  std::chrono::nanoseconds wall_origin{};
  /// How long the recording ran.
  std::chrono::nanoseconds duration{};
  /// The estimated cost of measuring one scope, or 0 if unknown.
  std::chrono::duration<double, std::nano> scope_cost{};
  /// Calls were sampled one by one, so true parents and children may be missing, and self time is
  /// unknown. Sampling whole trees does not set this.
  bool parents_hidden = false;
  Losses lost{};

  std::vector<Site> sites{};
  std::vector<Arguments> arguments{};
  std::vector<Thread> threads{};
  /// These four are in any order.
  std::vector<AsyncScope> async_scopes{};
  std::vector<Flow> flows{};
  std::vector<Instant> instants{};
  std::vector<Counter> counters{};

  /// The estimated time that all observers took meanwhile, on all threads, or 0 if unknown.
  std::chrono::nanoseconds overhead{};
  /// Scopes that ended sooner than this were left out.
  std::chrono::nanoseconds min_duration{};
  /// Empty if all threads belong to the one process of `process_id` and `process_name`.
  std::vector<Process> processes{};
  /// What was measured besides wall time. A merged trace has those that all its parts have.
  std::vector<Measure> measures{};

  /// The scopes kept, synchronous and async.
  std::size_t size() const noexcept {
    std::size_t count = async_scopes.size();
    for (const Thread& thread : threads) count += thread.scopes.size();
    return count;
  }

  /// The scopes lost. With `size()`, it adds up to the scopes that were observed.
  std::uint64_t dropped() const noexcept { return lost.scopes; }
};

/// One measure of a scope, with its children. Nothing if the trace lacks the measure, or if the
/// scope is unfinished.
RECFN_API std::optional<std::uint64_t> amount_of(const Trace& trace, const Trace::Scope& scope,
                                                 Measure measure) noexcept;

RECFN_NAMESPACE_END
