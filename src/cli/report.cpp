// `recfn report`: reads and merges saved results, and prints or converts them.

#include <algorithm>
#include <stdexcept>

#include "cli/results.hpp"
#include "cli/terminal.hpp"
#include "cli/verbs.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

// .json and .html can hold either kind of result, so with a summary among the inputs they get one.
void ask_only_for_summaries(runtime::Settings& settings, const std::string& summary_file) {
  for (const std::string& path : settings.trace_files) {
    if (!summary_format_of(path)) {
      throw std::invalid_argument(std::string("cannot write '")
                                      .append(path)
                                      .append("': '")
                                      .append(summary_file)
                                      .append("' is a summary, which has no timeline"));
    }
    settings.summary_files.push_back(path);
  }
  settings.trace_files.clear();
}

// A summary cannot be split again.
void check_grouping(const Summary& summary, const SummaryOptions& grouping,
                    const std::string& file) {
  if (grouping.group_by_thread && !summary.rows.empty() && summary.rows[0].thread.empty())
    throw std::invalid_argument("cannot group '" + file +
                                "' by thread: it is a summary that was saved without threads");
}

// Whether an output is a trace or a summary is known only once the files are read.
void check_that_flags_apply(const Flags& flags, const runtime::Settings& settings) {
  for (const Flag& flag : flags) {
    if (flag.name == "group" && !settings.wants_summary()) {
      throw std::invalid_argument(
          "--group does not apply to a trace or its report; use --summary, or --summary=FILE.html "
          "for a grouped report without a timeline");
    }
    if (shapes_table(flag.name) && !runtime::has_table(settings)) {
      throw std::invalid_argument("--" + flag.name +
                                  " applies only to a table, and no output is one; add --summary, "
                                  "or --summary=FILE with .txt, .csv or .json");
    }
  }
}

bool asks_for_table(const Flags& flags) {
  return runtime::parse_settings(as_variable(flags)).print_summary;
}

}  // namespace

int report_verb(const ReportRequest& request) {
  // Whether an option such as `sort` has an effect depends on what the files hold.
  const Flags flags = with_defaults(request.flags);
  Flags with_table = flags;
  with_table.push_back({"summary"});
  runtime::Settings settings = settings_of(with_table);
  settings.print_summary = asks_for_table(flags);
  prepare_outputs(settings);

  const std::vector<std::string> files = with_folders_opened(request.files);
  std::vector<Summary> summaries;
  std::vector<Trace> traces;
  std::size_t skipped = 0;
  const auto add_summary_of = [&](const Trace& trace) {
    summaries.push_back(summarize(trace, settings.grouping));
  };
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::variant<Trace, Summary> result;
    try {
      result = load_one_of(files, i);
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::no_such_file_or_directory && asks_for_table(request.flags))
        tell("to write a summary to a file, use --summary=FILE, with the equals sign");
      // A folder may hold other JSON too.
      const bool was_named = std::count(request.files.begin(), request.files.end(), files[i]) != 0;
      if (was_named || error.code() != std::errc::invalid_argument || ++skipped == files.size())
        throw;
      tell("skipping '" + files[i] + "', which is neither a trace nor a summary");
      continue;
    }
    if (Summary* summary = std::get_if<Summary>(&result)) {
      check_grouping(*summary, settings.grouping, files[i]);
      ask_only_for_summaries(settings, files[i]);
      summaries.push_back(std::move(*summary));
    } else if (settings.trace_files.empty()) {
      add_summary_of(std::get<Trace>(result));
    } else {
      traces.push_back(std::get<Trace>(std::move(result)));
    }
  }
  check_that_flags_apply(flags, settings);
  if (settings.wants_summary()) {
    for (const Trace& trace : traces) add_summary_of(trace);
  }
  const std::uint32_t process = platform::process_id();
  write_summaries(std::move(summaries), settings, process, stdout);
  write_traces(std::move(traces), settings, process);
  return 0;
}

}  // namespace cli
RECFN_NAMESPACE_END
