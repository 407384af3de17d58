// Reads the command line and calls a verb. No other file includes CLI11, which is slow to compile.
#include <recfn/environment.hpp>
#include <recfn/version.hpp>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include "base/system.hpp"
#include "cli/attach/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/verbs.hpp"

// An exported RECFN is meant for the programs under study.
RECFN_IGNORE_ENVIRONMENT();

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

constexpr const char* main_examples = R"(Examples:
  recfn run -- ./app                      print a table of the program's scopes
  recfn top 4700                          watch the scopes of a running process
  recfn record 4700 --out a.html          record them until Ctrl-C
  recfn report run*.pftrace --out a.html  merge traces into one report
  recfn diff before.json after.json       show what changed
  recfn compare old/bench new/bench       is this build slower?

Exit codes: 0; 1 for a regression found; 2 for an error. run passes on its program's.)";

constexpr const char* run_examples = R"(A SHARE is 0.01 or 1%, a SIZE 64M, a TIME 250ms.
Without --summary or --out, the table is printed on stderr.

Examples:
  recfn run --sort self --limit 20 -- ./app input.txt
  recfn run --group process -- mpirun -n 4 ./solver
  recfn run --summary before.json --out run.pftrace -- python3 train.py)";

constexpr const char* record_examples =
    R"(Without --summary or --out, the table is printed. --budget is 1% unless you give one, and
--budget 0 measures every call.

Examples:
  recfn record 4700 --for 10s
  recfn record 4700 --for 2s --inputs --out run.pftrace
  recfn record $(pidof shop) --names 'request*' --budget 0 --summary shop.json)";

constexpr const char* top_examples =
    R"(Keys: s or the arrows left and right sort, r reverses, / filters, t shows the tree, up and down
scroll, space pauses, q quits. Piped, it prints one table after another.

Examples:
  recfn top 4700
  recfn top 4700 --sort p99 --limit 10 --for 1m > shop.log)";

constexpr const char* report_examples = R"(Examples:
  recfn report run*.json --sort p99
  recfn report run.pftrace --tree
  recfn report a.pftrace b.pftrace --out job.html --summary=job.csv)";

constexpr const char* diff_examples = R"(Examples:
  recfn diff before.json after.json
  recfn diff old/ new/ --out diff.html --out diff.md
  recfn diff --before a1.json a2.json --after b1.json b2.json --margin 5%)";

// CLI11 never sees the program, so it cannot name it in the usage.
struct RunHelp final : CLI::Formatter {
  std::string make_usage(const CLI::App* /*verb*/, std::string /*name*/) const override {
    return "Usage: recfn run [OPTIONS] -- PROGRAM [ARGUMENT...]\n";
  }
};

// An optional value may follow its flag after a space only where it cannot be a program or a file.
void add_option_flag(CLI::App& verb, const runtime::OptionText& text, bool values_are_clear) {
  const std::string name(text.name);
  std::string names = "--" + name;
  std::replace(names.begin(), names.end(), '_', '-');
  if (names != "--" + name) names += ",--" + name;
  const std::string_view rest = text.usage.substr(name.size());
  const bool is_optional = !rest.empty() && rest[0] == '[';
  std::string help(text.help);
  if (rest.empty() || (is_optional && !values_are_clear)) {
    if (is_optional) help += " (--" + std::string(text.usage) + ")";
    verb.add_flag(names)->description(help)->take_all();
    return;
  }
  verb.add_option(names)
      ->description(help)
      ->type_name(std::string(is_optional ? rest : rest.substr(1)))
      ->expected(is_optional ? 0 : 1, 1)
      ->allow_extra_args(false)
      ->take_all();
}

Flags given_flags(const CLI::App& verb) {
  Flags flags;
  for (const runtime::OptionText& text : runtime::option_texts()) {
    const CLI::Option* option = verb.get_option_no_throw("--" + std::string(text.name));
    if (option == nullptr) continue;
    for (const std::string& value : option->results())
      flags.push_back({std::string(text.name), value});
  }
  return flags;
}

CLI::App& add_attach_verb(CLI::App& app, AttachVerb which, AttachRequest& request) {
  const bool is_top = which == AttachVerb::top;
  CLI::App& verb =
      is_top ? *app.add_subcommand("top", "Attach to a running process, and show a live table")
             : *app.add_subcommand("record", "Attach to a running process, and record its scopes");
  verb.footer(is_top ? top_examples : record_examples);
  verb.option_defaults()->take_last();
  verb.add_option("PID", request.process, "The process")->required();
  verb.add_option("--for", request.duration, "Stop after this long, or else at Ctrl-C")
      ->type_name("TIME");
  verb.add_option("--wait", request.wait, "How long to wait for the process to run a guard (5s)")
      ->type_name("TIME");
  verb.add_flag("--thread-safe-allocator", request.trusts_allocator,
                "Attach even to a process with one thread and an allocator of its own");
  if (is_top)
    verb.add_option("--refresh", request.refresh, "The time between tables (1s)")
        ->type_name("TIME");
  for (runtime::OptionText text : runtime::option_texts()) {
    if (text.name == "summary") text.help = "Print the table, or write .txt .csv .json .prom .html";
    if (text.name == "out") text.help = "Write a trace: .json .json.gz .pftrace .folded .html";
    if (text.name == "budget") text.help = "Let measuring cost this share of the time (1%)";
    if (text.name == "memory") text.help = "The most memory for each observer (32M)";
    if (takes_option(which, text.name)) add_option_flag(verb, text, true);
  }
  return verb;
}

void take_program(RunRequest& request, const std::vector<std::string>& remaining) {
  if (!remaining.empty() && remaining[0].rfind('-', 0) == 0)
    throw std::invalid_argument("unknown flag '" + remaining[0] + "'; recfn run --help lists them");
  if (!remaining.empty() && !request.command.empty())
    request.command.insert(request.command.begin(), "--");
  request.command.insert(request.command.begin(), remaining.begin(), remaining.end());
  if (request.command.empty())
    throw std::invalid_argument("run needs a program, as in recfn run -- ./app");
}

void take_sides(DiffRequest& request, const std::vector<std::string>& sides) {
  const bool by_flags = sides.empty() && !request.before.empty() && !request.after.empty();
  if (by_flags) return;
  if (sides.size() != 2 || !request.before.empty() || !request.after.empty())
    throw std::invalid_argument("diff needs BEFORE and AFTER, or else --before and --after");
  request.before = {sides[0]};
  request.after = {sides[1]};
}

CLI::App& add_compare_verb(CLI::App& app, CompareRequest& request) {
  CLI::App& verb =
      *app.add_subcommand("compare", "Find out whether a build is slower; exit with 1 if so");
  verb.footer(R"(Examples:
  recfn compare old/bench new/bench --filter 'BM_parse' --margin 3%
  recfn compare old/bench.layouts new/bench.layouts --time-limit 5m --out result.md
  recfn compare --commands 'old/app big.txt' 'new/app big.txt' --prepare 'rm -rf cache')");
  const auto add = [&verb](const char* flag, auto& value, const char* type, const char* help) {
    verb.add_option(flag, value, help)->type_name(type)->allow_extra_args(false);
  };
  verb.add_option("SIDES", request.sides,
                  "OLD and NEW: each a benchmark program, or a folder of its layouts. Words after "
                  "-- are passed to both");
  add("--filter", request.filter, "REGEX", "Compare only the benchmarks that match");
  add("--margin", request.margin, "SHARE", "The smallest change that counts as one (0.5%)");
  add("--confidence", request.confidence, "SHARE",
      "The confidence level, for all benchmarks together (95%)");
  add("--out", request.outputs, "FILE", "Also write .json, .md, .svg or .txt");
  add("--time-limit", request.time_limit, "TIME", "For the whole comparison");
  add("--max-time", request.max_time, "TIME", "The most time to spend on one benchmark (10s)");
  add("--min-time", request.min_time, "TIME", "The shortest time that one measurement runs");
  add("--timeout", request.timeout, "TIME",
      "Kill a run that takes longer than this (60s; commands 10m)");
  add("--clock", request.clock, "cpu|real", "Compare this time, whatever a benchmark does");
  verb.add_flag("--one-at-a-time", request.one_at_a_time, "Never run both sides at once");
  verb.add_flag("--commands", request.commands, "OLD and NEW are shell commands, timed whole");
  add("--warmup", request.warmup, "N", "Untimed runs of each command (1)");
  add("--prepare", request.prepare, "COMMAND",
      "Runs before each run; twice gives one for each side");
  return verb;
}

int run_command_line(std::vector<std::string> words) {
  RunRequest running;
  AttachRequest attaching;
  ReportRequest reporting;
  DiffRequest diffing;
  CompareRequest comparing;
  std::vector<std::string> sides;

  const auto dashes = std::find(words.begin(), words.end(), "--");
  const bool has_program = dashes != words.end() && words[0] == "run";
  if (has_program) {
    running.command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  } else if (dashes != words.end() && words[0] == "compare") {
    comparing.arguments.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  CLI::App app("Profiles programs that have recfn's guards, and reads their results.", "recfn");
  app.set_version_flag("--version", "recfn " + std::to_string(RECFN_VERSION_MAJOR) + "." +
                                        std::to_string(RECFN_VERSION_MINOR) + "." +
                                        std::to_string(RECFN_VERSION_PATCH));
  app.require_subcommand(0, 1)->footer(main_examples);

  CLI::App& run =
      *app.add_subcommand("run", "Run a program, and give one result for all its processes");
  run.prefix_command()->footer(run_examples)->formatter(std::make_shared<RunHelp>());
  const CLI::App& record = add_attach_verb(app, AttachVerb::record, attaching);
  const CLI::App& top = add_attach_verb(app, AttachVerb::top, attaching);
  CLI::App& report = *app.add_subcommand(
      "report", "Read and merge traces or summaries; print the table, or write any format");
  report.footer(report_examples);
  report.add_option("FILE", reporting.files, "A .pftrace, .json or .json.gz, or a folder of them")
      ->required();
  for (runtime::OptionText text : runtime::option_texts()) {
    if (text.name != "help") add_option_flag(run, text, has_program);
    if (text.name == "summary") text.help = "Print the table, or write .txt .csv .json .prom .html";
    if (text.name == "out")
      text.help = "Write .json .json.gz .pftrace .folded .html .txt .csv .prom";
    if (shapes_output(text.name) || text.name == "group") add_option_flag(report, text, false);
  }
  run.add_option("--wait", running.wait,
                 "How long to wait for processes that outlive the program (5s)")
      ->type_name("TIME");

  CLI::App& diff = *app.add_subcommand(
      "diff", "Rank scopes by the time that they gained or lost between two runs");
  diff.footer(diff_examples);
  diff.add_option("SIDES", sides, "BEFORE and AFTER: each a run's file, or a folder of runs");
  diff.add_option("--before", diffing.before, "The files of several runs")->type_name("FILE");
  diff.add_option("--after", diffing.after, "Likewise")->type_name("FILE");
  diff.add_option("--out", diffing.outputs, "Write .txt, .md, .json or .html in place of printing")
      ->type_name("FILE")
      ->allow_extra_args(false);
  diff.add_option("--limit", diffing.limit, "Show at most this many rows")->type_name("N");
  diff.add_option("--margin", diffing.margin,
                  "Exit with 1 if a scope's total time grew by more than this")
      ->type_name("SHARE");

  const CLI::App& compare = add_compare_verb(app, comparing);

  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::string help = "; see recfn ";
    for (const CLI::App* verb : app.get_subcommands()) help += verb->get_name() + ' ';
    throw std::invalid_argument(error.what() + help + "--help");
  }
  if (run.parsed()) {
    running.flags = given_flags(run);
    take_program(running, run.remaining());
    return run_verb(running);
  }
  if (record.parsed() || top.parsed()) {
    attaching.flags = given_flags(top.parsed() ? top : record);
    return top.parsed() ? top_verb(attaching) : record_verb(attaching);
  }
  if (report.parsed()) {
    reporting.flags = given_flags(report);
    return report_verb(reporting);
  }
  if (compare.parsed()) return compare_verb(comparing);
  if (diff.parsed()) {
    take_sides(diffing, sides);
    return diff_verb(diffing);
  }
  print_text(stderr, app.help());
  return exit_error;
}

}  // namespace

int run_command(std::vector<std::string> words) {
  try {
    return run_command_line(std::move(words));
  } catch (const std::exception& error) {
    tell_error(error.what());
    return exit_error;
  }
}

}  // namespace cli
RECFN_NAMESPACE_END

#ifndef RECFN_ON_WINDOWS
int main(int argc, char** argv) {
  return recfn::cli::run_command({argv + std::min(argc, 1), argv + argc});
}
#endif
