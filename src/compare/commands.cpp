// Compares two whole commands, and then their scopes if they have guards.
#include <recfn/load.hpp>

#include <array>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "base/path_pattern.hpp"
#include "base/private_folder.hpp"
#include "compare/suite.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

std::vector<std::string> words_of(const std::string& command) {
  std::istringstream text(command);
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  return words;
}

// A shell's start would be part of the time, so a path with plain arguments does without one.
bool needs_shell(const std::string& command) {
  const std::vector<std::string> words = words_of(command);
  return command.find_first_of("|&;<>()$`\\\"'*?[#~{!\n") != command.npos || words.empty() ||
         words[0].find('/') == command.npos || words[0].find('=') != command.npos;
}

std::vector<std::string> in_shell(const std::string& command) { return {"/bin/sh", "-c", command}; }

// Index 0 is the old side.
class CommandPair {
 public:
  CommandPair(std::array<std::string, 2> commands, Context& context)
      : commands_(std::move(commands)), context_(context) {}

  ClockKind clock() const { return context_.settings.clock.value_or(ClockKind::real); }

  // Nothing shows whether two commands can run at once, so that takes --clock cpu. A prepare step
  // means that they have state.
  Method method() const {
    const Settings& settings = context_.settings;
    return clock() == ClockKind::cpu && !settings.one_at_a_time && settings.prepare.empty()
               ? Method::side_by_side
               : Method::one_at_a_time;
  }

  void warm_up() const {
    for (std::size_t run = 0; run < context_.settings.warmup_runs; ++run) {
      for (const std::size_t side : {0, 1}) start(side, {})->finish();
    }
  }

  Sample take_sample() const {
    const std::size_t first = context_.toss_coin() ? 1 : 0;
    std::array<std::unique_ptr<Launch>, 2> launches;
    if (method() == Method::side_by_side) {
      platform::ChildOptions options;
      options.cpu = platform::current_cpu();
      for (const std::size_t side : {first, 1 - first}) launches[side] = start(side, options);
    }
    std::array<double, 2> times{};
    for (const std::size_t side : {first, 1 - first}) {
      if (!launches[side]) launches[side] = start(side, {});
      const platform::ChildEnding ending = launches[side]->finish();
      times[side] = (clock() == ClockKind::cpu ? ending.cpu_time : ending.real_time).count();
      if (times[side] <= 0) throw Skipped{"the system counted no CPU time"};
    }
    return {times[0], times[1], std::log(times[1] / times[0])};
  }

  // These runs are not timed, since observing costs time.
  std::optional<Diff> compare_scopes() const {
    constexpr int runs = 5;
    std::array<std::vector<Summary>, 2> summaries;
    for (int run = 0; run < runs; ++run) {
      for (const std::size_t side : {run % 2, 1 - run % 2})
        summaries[side].push_back(observe(side));
      if (summaries[0].back().rows.empty() && summaries[1].back().rows.empty()) return std::nullopt;
    }
    return diff(std::move(summaries[0]), std::move(summaries[1]));
  }

 private:
  std::unique_ptr<Launch> start(std::size_t side, platform::ChildOptions options) const {
    const std::string name = side == 0 ? "OLD" : "NEW";
    if (const std::vector<std::string>& steps = context_.settings.prepare; !steps.empty()) {
      Launch("the prepare step of " + name, {in_shell(side == 0 ? steps.front() : steps.back())},
             context_.limits)
          .finish();
    }
    options.command = (use_shell_ ? in_shell : words_of)(commands_[side]);
    const bool is_observed = !options.variables.empty();
    return std::make_unique<Launch>(name, options, context_.limits,
                                    is_observed ? name + ", observed" : name);
  }

  Summary observe(std::size_t side) const {
    const base::PrivateFolder folder;
    platform::ChildOptions options;
    options.variables = {"RECFN=summary=\"" + base::as_pattern(folder.path()) + "/%p.json\""};
    start(side, options)->finish();
    std::vector<Summary> processes;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      if (file.path().extension() == ".json") processes.push_back(load_summary(file.path()));
    }
    return processes.empty() ? Summary() : merge(std::move(processes));
  }

  std::array<std::string, 2> commands_;
  // For both or neither, so that both pay the same for it.
  bool use_shell_ = needs_shell(commands_[0]) || needs_shell(commands_[1]);
  Context& context_;
};

}  // namespace

void compare_commands(const std::string& old_command, const std::string& new_command,
                      Context& context) {
  const CommandPair pair({old_command, new_command}, context);
  Report& report = context.report;
  report.notes.emplace_back(
      "Layout was not ruled out: to do so, compare benchmarks linked with recfn_add_layouts.");
  try {
    context.progress.working("Warming up");
    pair.warm_up();
    run_cases({{new_command, pair.clock(), pair.method(),
                [&pair](LayoutPair) { return pair.take_sample(); }}},
              context);
    if (report.results.empty()) return;
    context.progress.working("Looking at the scopes");
    report.scopes = pair.compare_scopes();
  } catch (const SideFailed& failure) {
    report.errors.push_back({new_command, failure.what()});
  }
}

}  // namespace comparing
RECFN_NAMESPACE_END
