// `recfn compare`: is this build slower than that one?

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <functional>

#include "base/atomic_file.hpp"
#include "cli/job.hpp"
#include "cli/terminal.hpp"
#include "cli/verbs.hpp"
#include "compare/suite.hpp"
#include "runtime/quantities.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

std::optional<Seconds> time_flag(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<std::chrono::nanoseconds> time = runtime::parse_time(text);
  if (!time || time->count() <= 0)
    throw std::invalid_argument(std::string(flag) + " takes a time above 0, such as 30s");
  return *time;
}

void check_combination(const CompareRequest& request) {
  if (request.sides.size() < 2)
    throw std::invalid_argument(
        "compare needs OLD and NEW, as in recfn compare old/bench new/bench");
  if (!request.commands && (!request.prepare.empty() || !request.warmup.empty()))
    throw std::invalid_argument("--prepare and --warmup need --commands");
  if (request.sides.size() > 2 || (request.commands && !request.arguments.empty()))
    throw std::invalid_argument("compare takes two sides; put a command with arguments in quotes");
  if (!request.commands) return;
  if (!request.filter.empty() || !request.min_time.empty())
    throw std::invalid_argument("--filter and --min-time are for benchmarks, not --commands");
  if (request.prepare.size() > 2)
    throw std::invalid_argument("--prepare is given once for both sides, or once for each");
}

comparing::Settings comparison_settings(const CompareRequest& request) {
  check_combination(request);
  const std::optional<double> margin = runtime::parse_share(request.margin);
  const std::optional<double> confidence = runtime::parse_share(request.confidence);
  const std::optional<std::size_t> warmup =
      runtime::parse_count(request.warmup.empty() ? "1" : request.warmup);
  if (!margin)
    throw std::invalid_argument("--margin takes a share from 0 to 1, such as 0.03 or 3%");
  if (!confidence || *confidence <= 0 || *confidence >= 1)
    throw std::invalid_argument("--confidence takes a share above 0 and below 1, such as 99%");
  if (!warmup) throw std::invalid_argument("--warmup takes a whole number");
  if (!request.clock.empty() && request.clock != "cpu" && request.clock != "real")
    throw std::invalid_argument("--clock takes cpu or real");

  comparing::Settings settings;
  settings.verdicts.margin = *margin;
  settings.verdicts.same_margin = std::max(settings.verdicts.same_margin, *margin);
  settings.verdicts.confidence = *confidence;
  if (!request.clock.empty())
    settings.clock =
        request.clock == "cpu" ? comparing::ClockKind::cpu : comparing::ClockKind::real;
  settings.one_at_a_time = request.one_at_a_time;
  settings.time_limit = time_flag("--time-limit", request.time_limit);
  settings.max_time = time_flag("--max-time", request.max_time).value_or(settings.max_time);
  settings.timeout = time_flag("--timeout", request.timeout)
                         .value_or(request.commands ? Seconds(600) : settings.timeout);
  settings.filter = request.filter;
  settings.arguments = request.arguments;
  settings.min_time = time_flag("--min-time", request.min_time);
  settings.warmup_runs = *warmup;
  settings.prepare = request.prepare;
  return settings;
}

using ReportWriter = std::string (*)(const comparing::Report&);

// Throws for a file that could not be written, before any time is spent.
ReportWriter writer_for(const std::filesystem::path& path) {
  if (const int error = base::why_not_writable(path))
    throw std::system_error(error, std::generic_category(), "cannot write '" + path.string() + "'");
  if (path.extension() == ".json") return comparing::json_of;
  if (path.extension() == ".md") return comparing::markdown_of;
  if (path.extension() == ".svg") return comparing::svg_of;
  if (path.extension() == ".txt")
    return [](const comparing::Report& report) { return comparing::table_of(report, false); };
  throw std::invalid_argument("--out takes a .json, .md, .svg or .txt, not '" + path.string() +
                              "'");
}

// Gives the signal that stopped it, or 0.
int run_comparison(const CompareRequest& request, comparing::Context& context) {
  std::optional<Progress> line;
  context.progress.working = [&line](const std::string& activity) { line.emplace(activity); };
  context.progress.finished = [&line](const comparing::Result& result) {
    line.reset();
    tell(result.name + ": " + std::string(to_string(result.finding.verdict)) + ", " +
         comparing::change_of(result));
  };
  comparing::Report& report = context.report;
  try {
    (request.commands ? comparing::compare_commands : comparing::compare_benchmarks)(
        request.sides[0], request.sides[1], context);
  } catch (const comparing::TimeIsUp&) {
    report.notes.emplace_back("The time limit came before the comparison had finished.");
    // A gate that could not have found any slowdown must not look as if it had passed.
    if (std::none_of(report.results.begin(), report.results.end(),
                     std::mem_fn(&comparing::Result::has_interval)))
      report.errors.push_back({"--time-limit", "time ran out before any benchmark had a result"});
  } catch (const platform::StopRequested& stop) {
    report.notes.emplace_back("A signal stopped the comparison before it had finished.");
    return stop.signal;
  }
  return 0;
}

// A file that fails costs neither the other files nor the table.
bool write_report(const std::string& path, const std::string& text) {
  try {
    base::AtomicFile file(path);
    file.write(text);
    file.commit();
    return true;
  } catch (const std::exception& error) {
    tell_error(error.what());
    return false;
  }
}

// A reader that has seen enough, such as `head`, does not change the exit code.
void print_report(const comparing::Report& report) {
  try {
    print_table(stdout, comparing::table_of(report, wants_color(stdout)));
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe) throw;
  }
}

}  // namespace

int compare_verb(const CompareRequest& request) {
  const comparing::Settings settings = comparison_settings(request);
  std::vector<ReportWriter> writers(request.outputs.size());
  std::transform(request.outputs.begin(), request.outputs.end(), writers.begin(), writer_for);

  // The sides would inherit an ignored signal, but exec resets a handler.
  std::signal(SIGPIPE, [](int) {});
  comparing::Context context{settings, {}};
  JobEnding ending;
  ending.signal = run_comparison(request, context);
  const comparing::Report& report = context.report;

  for (const comparing::Result& result : report.results) {
    if (result.finding.verdict == Verdict::slower) ending.exit_code = exit_regression;
  }
  for (std::size_t i = 0; i < writers.size(); ++i) {
    if (!write_report(request.outputs[i], writers[i](report))) ending.exit_code = exit_error;
  }
  print_report(report);
  for (const comparing::LeftOut& error : report.errors) {
    tell_error(error.name + ": " + error.reason);
    ending.exit_code = exit_error;
  }
  return end_like(ending);
}

}  // namespace cli
RECFN_NAMESPACE_END
