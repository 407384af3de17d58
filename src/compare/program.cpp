// A program that can take turns finds a socket in RECFN_COMPARE_SOCKET, and greets with
// "benchmarks 1", or with "timers 1" and the names as readings. It answers each request,
// "NANOSECONDS NAME", with readings, and exits when the socket closes.
#include "compare/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

constexpr const char* socket_variable = "RECFN_COMPARE_SOCKET";
constexpr std::string_view timers_greeting = "timers 1\n";
constexpr std::size_t longest_results = 256 << 20;
constexpr std::size_t longest_regex = 30'000;

bool is_program(const std::filesystem::directory_entry& entry) {
  using std::filesystem::perms;
  return entry.is_regular_file() &&
         (entry.status().permissions() & perms::owner_exec) != perms::none;
}

std::vector<std::vector<std::string>> commands_for(const std::string& source) {
  namespace fs = std::filesystem;
  std::error_code told_when_run;
  if (!fs::exists(source, told_when_run)) {
    if (source.find(' ') == source.npos)
      throw std::invalid_argument("'" + source + "' does not exist");
    return {{"/bin/sh", "-c", "exec env " + source + " \"$@\"", "sh"}};
  }
  if (!fs::is_directory(source) && !is_program(fs::directory_entry(source))) {
    throw std::invalid_argument(
        "'" + source + "' is not executable: compare needs the programs, not their results");
  }
  if (!fs::is_directory(source)) return {{fs::absolute(source).string()}};
  std::vector<std::vector<std::string>> commands;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(source))) {
    if (is_program(entry)) commands.push_back({entry.path().string()});
  }
  if (commands.empty()) throw std::invalid_argument("the folder '" + source + "' has no programs");
  std::sort(commands.begin(), commands.end());
  return commands;
}

// In an extended regular expression, a backslash before any other character is undefined.
std::string as_regex(std::string_view name) {
  std::string regex;
  for (const char byte : name) {
    if (std::string_view("^.[$()|*+?{\\").find(byte) != name.npos) regex += '\\';
    regex += byte;
  }
  return regex;
}

// A plain number of seconds is the one form that 1.7 and later releases all take. The other flags
// override the variables by which Google Benchmark can also be set.
std::vector<std::string> benchmark_flags(const std::string& filter, Seconds min_time,
                                         bool warm_up) {
  return {"--benchmark_filter=" + filter,
          fmt::format("--benchmark_min_time={:.9f}", min_time.count()),
          warm_up ? "--benchmark_min_warmup_time=1e-9" : "--benchmark_min_warmup_time=0",
          "--benchmark_repetitions=1", "--benchmark_out_format=json"};
}

std::vector<Reading> readings_from(const Launch& launch, std::string_view json) {
  std::optional<std::vector<Reading>> readings = parse_readings(json);
  if (!readings) launch.fail("gave results that are cut off, or are not Google Benchmark's JSON");
  return std::move(*readings);
}

}  // namespace

Program::Program(std::string side, const std::string& source, std::vector<std::string> arguments,
                 const TimeLimits& limits)
    : side_(std::move(side)),
      commands_(commands_for(source)),
      arguments_(std::move(arguments)),
      limits_(limits) {
  try {
    list_names();
    if (kind_ != Kind::timers) find_unlisted_names();
  } catch (const SideFailed& failure) {
    throw std::runtime_error("cannot list the benchmarks of '" + source + "': " + failure.what());
  }
}

platform::ChildOptions Program::child_options(std::size_t layout,
                                              const std::vector<std::string>& flags) const {
  platform::ChildOptions options{commands_[layout]};
  options.command.insert(options.command.end(), arguments_.begin(), arguments_.end());
  options.command.insert(options.command.end(), flags.begin(), flags.end());
  return options;
}

void Program::list_names() {
  platform::ChildOptions options = child_options(
      0, {"--benchmark_list_tests=true", "--benchmark_filter=.", "--benchmark_format=console"});
  options.keep_output = true;
  options.channel_variable = socket_variable;
  Launch launch(side_, options, limits_);
  const std::optional<std::string> greeting = launch.receive();
  launch.process().close_channel();
  idle_launch_ = launch.finish();

  if (greeting && greeting->rfind(timers_greeting, 0) == 0) {
    kind_ = Kind::timers;
    for (const Reading& timer : readings_from(launch, greeting->substr(timers_greeting.size())))
      names_.push_back(timer.name);
    return;
  }
  if (greeting == "benchmarks 1") kind_ = Kind::linked_main;
  std::istringstream lines(launch.process().output());
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && line.size() < longest_regex && line.find('\0') == line.npos)
      names_.push_back(line);
  }
}

// The list shares stdout with whatever else the program prints, which may run into a name, and a
// name may have several lines. So run all that is not a line of the list: as a rule, nothing.
void Program::find_unlisted_names() {
  std::string listed = "x{0}";
  for (const std::string& name : names_) listed += "|" + as_regex(name);
  const platform::MemoryFile results;
  std::vector<std::string> flags = benchmark_flags(
      listed.size() <= longest_regex ? "-^(" + listed + ")$" : "-.", Seconds(1e-9), false);
  flags.push_back("--benchmark_out=" + results.path());
  platform::ChildOptions options = child_options(0, flags);
  options.keep_output = options.fixed_addresses = true;
  Launch launch(side_, options, limits_);
  // A program's own main may take it for an error that nothing matched.
  idle_launch_ = launch.wait_for_exit();

  const std::vector<Reading> unlisted = readings_from(launch, results.tail(longest_results));
  for (const Reading& reading : unlisted) names_.push_back(reading.name);
  prints_other_lines_ = !unlisted.empty() || !launch.process().output().empty();
}

BenchmarkRun::BenchmarkRun(const Program& program, const RunOptions& options, bool takes_turns)
    : request_(fmt::format("{:.0f} {}", options.min_time.count() * 1e9, options.name)),
      name_(options.name),
      needs_one_turn_(!takes_turns && program.kind() == Program::Kind::timers) {
  std::vector<std::string> flags =
      benchmark_flags("^" + as_regex(options.name) + "$", options.min_time, options.warm_up);
  flags.push_back("--benchmark_out=" + (takes_turns ? "" : results_.path()));
  // It is copied to the heap. Without it, the length of a side's path could set an alignment for
  // all launches, since newer releases turn address randomisation off.
  flags.push_back("--benchmark_context=recfn_padding=" + std::string(options.padding + 1, 'x'));
  platform::ChildOptions child = program.child_options(options.layout, flags);
  child.cpu = options.cpu;
  // Newer releases otherwise start a child, and wait for it, on their way to doing the same.
  child.fixed_addresses = options.count_waits;
  if (takes_turns || needs_one_turn_) child.channel_variable = socket_variable;
  const std::string layout = program.layouts() > 1 ? " (" + child.command[0] + ")" : "";
  launch_ = std::make_unique<Launch>(program.side() + layout, child, program.limits_,
                                     program.side() + " " + options.name);
}

void BenchmarkRun::wait_until_ready() {
  if (!launch_->receive()) launch_->fail("ended before its first turn");
}

std::vector<Reading> BenchmarkRun::take_turn() {
  launch_->process().send(request_);
  const std::optional<std::string> answer = launch_->receive();
  if (!answer) launch_->fail("ended during its turn");
  return own_readings(*answer);
}

std::vector<Reading> BenchmarkRun::finish() {
  std::vector<Reading> readings;
  if (needs_one_turn_) {
    wait_until_ready();
    readings = take_turn();
  }
  launch_->process().close_channel();
  ending_ = launch_->wait_for_exit();
  const std::string json = results_.tail(longest_results);
  const bool matched_nothing =
      json.empty() && launch_->process().errors().find("Failed to match") != json.npos;
  if (!matched_nothing) launch_->finish();
  return needs_one_turn_ ? readings : own_readings(json);
}

// A program's own main may run more than the filter asks for.
std::vector<Reading> BenchmarkRun::own_readings(std::string_view json) const {
  std::vector<Reading> readings = readings_from(*launch_, json);
  readings.erase(std::remove_if(readings.begin(), readings.end(),
                                [this](const Reading& reading) { return reading.name != name_; }),
                 readings.end());
  return readings;
}

}  // namespace comparing
RECFN_NAMESPACE_END
