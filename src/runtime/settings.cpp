// One table holds the options, and gives both the parser and the help.
#include "runtime/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "base/unavailable.hpp"
#include "model/measures.hpp"
#include "platform/signals.hpp"
#include "runtime/option_list.hpp"
#include "runtime/quantities.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using Text = std::string_view;

template <class Target, class Parsed>
bool assign_if(Target& target, const std::optional<Parsed>& parsed) {
  if (parsed) target = *parsed;
  return parsed.has_value();
}

template <class Target>
bool set_switch(Target& target, Text value) {
  return assign_if(target, value.empty() ? true : parse_switch(value));
}

bool set_summary(Settings& settings, Text value) {
  if (set_switch(settings.print_summary, value)) return true;
  if (!summary_format_of(value)) return false;
  settings.summary_files.emplace_back(value);
  return true;
}

bool add_output_file(Settings& settings, Text value) {
  const bool trace = trace_format_of(value).has_value();
  if (!trace && !summary_format_of(value)) return false;
  (trace ? settings.trace_files : settings.summary_files).emplace_back(value);
  return true;
}

bool set_flight(Settings& settings, Text value) {
  if (set_switch(settings.flight, value)) return true;
  if (!trace_format_of(value)) return false;
  settings.recorder.dump_path = value;
  return settings.flight = true;
}

bool set_metrics(Settings& settings, Text value) {
  if (value.empty() || parse_switch(value).has_value()) return false;
  settings.metrics_file = value;
  return true;
}

// A number is that of a signal, so 1 does not mean on.
bool set_signal(Settings& settings, Text value) {
  if (assign_if(settings.dump_signal, parse_signal(value))) return true;
  bool on = false;
  if (!set_switch(on, value)) return false;
  settings.dump_signal = on ? platform::spare_signal : 0;
  return true;
}

bool set_sort(Settings& settings, Text value) {
  constexpr std::pair<Text, SortBy> columns[] = {{"name", SortBy::name},   {"calls", SortBy::calls},
                                                 {"total", SortBy::total}, {"self", SortBy::self},
                                                 {"mean", SortBy::mean},   {"min", SortBy::min},
                                                 {"p50", SortBy::p50},     {"p90", SortBy::p90},
                                                 {"p99", SortBy::p99},     {"max", SortBy::max}};
  for (const auto& [name, column] : columns) {
    if (name != normalised(value)) continue;
    settings.table.sort_by = column;
    settings.table.sort_measure.reset();
    return true;
  }
  for (const model::MeasureInfo& info : model::all_measures) {
    for (const char* name : {info.name, info.key, info.title}) {
      const bool self = normalised(value) == "self" + normalised(name);
      if (!self && normalised(value) != normalised(name)) continue;
      settings.table.sort_by = self ? SortBy::self : SortBy::total;
      settings.table.sort_measure = info.measure;
      return true;
    }
  }
  return false;
}

bool set_group(Settings& settings, Text value) {
  SummaryOptions grouping = settings.grouping;
  for (const std::string& part : split_at('|', value)) {
    const std::string key = normalised(part);
    if (key != "thread" && key != "inputs" && key != "site" && key != "process") return false;
    (key == "thread"    ? grouping.group_by_thread
     : key == "site"    ? grouping.group_by_site
     : key == "process" ? grouping.group_by_process
                        : grouping.group_by_inputs) = true;
  }
  settings.grouping = grouping;
  settings.table.locations = settings.table.locations || grouping.group_by_site;
  settings.record_inputs = settings.record_inputs || grouping.group_by_inputs;
  return true;
}

bool add_patterns(std::vector<std::string>& patterns, Text value) {
  const std::size_t before = patterns.size();
  for (const std::string& pattern : split_at('|', value)) {
    Text text = trimmed(pattern);
    if (text.size() > 1 && text.front() == '"' && text.back() == '"')
      text = text.substr(1, text.size() - 2);
    if (!text.empty()) patterns.emplace_back(text);
  }
  return patterns.size() > before;
}

bool is_metric_word(Text word) {
  const auto fits = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           (byte >= '0' && byte <= '9');
  };
  return !word.empty() && word.front() > '9' && std::all_of(word.begin(), word.end(), fits);
}

bool add_label(Settings& settings, Text value) {
  const std::size_t colon = value.find(':');
  const Text name = trimmed(value.substr(0, colon));
  if (colon == Text::npos || !is_metric_word(name)) return false;
  settings.metrics.prometheus.labels.emplace_back(name, trimmed(value.substr(colon + 1)));
  return true;
}

bool add_slow_scope(Settings& settings, Text value) {
  const std::size_t colon = value.rfind(':');
  const Text pattern = colon == Text::npos ? "*" : trimmed(value.substr(0, colon));
  const auto limit = parse_time(value.substr(colon + 1));
  if (pattern.empty() || !limit || limit->count() == 0) return false;
  settings.recorder.slow_scopes.push_back({std::string(pattern), *limit});
  return true;
}

bool set_interval(std::chrono::nanoseconds& target, Text value) {
  const auto interval = parse_time(value);
  return interval >= std::chrono::milliseconds(1) && assign_if(target, interval);
}

bool set_memory(Settings& settings, Text value) {
  const auto bytes = parse_bytes(value);
  return bytes >= std::size_t{64} << 10 && assign_if(settings.memory_limit, bytes);
}

bool set_ring_bytes(std::size_t& target, Text value) {
  const auto bytes = parse_bytes(value);
  return bytes >= std::size_t{16} << 10 && assign_if(target, bytes);
}

bool writes_summary_as(const Settings& settings, SummaryFormat format) {
  return std::any_of(settings.summary_files.begin(), settings.summary_files.end(),
                     [&](const std::string& path) { return summary_format_of(path) == format; });
}

bool has_prometheus(const Settings& settings) {
  return !settings.metrics_file.empty() || writes_summary_as(settings, SummaryFormat::prometheus);
}

bool has_timeline(const Settings& settings) {
  const auto holds_events = [](const std::string& path) {
    return trace_format_of(path) != TraceFormat::folded;
  };
  return settings.flight ||
         std::any_of(settings.trace_files.begin(), settings.trace_files.end(), holds_events);
}

// What must run for an option to have any effect.
struct Prerequisite {
  Text wording;
  bool (*holds)(const Settings&);
};

constexpr Prerequisite nothing_else{"", [](const Settings&) { return true; }};
constexpr Prerequisite any_output{"summary, out, metrics or flight",
                                  [](const Settings& s) { return s.observes(); }};
constexpr Prerequisite a_summary{"summary", [](const Settings& s) { return s.wants_summary(); }};
constexpr Prerequisite a_table{"a summary on stderr, or in .txt, .csv or .json", has_table};
constexpr Prerequisite live_figures{"metrics, or a summary that is not grouped by thread or inputs",
                                    [](const Settings& s) { return s.needs_statistics(); }};
constexpr Prerequisite a_use_for_budget{
    "metrics, flight, throttle_trace, or a summary that is not grouped by thread or inputs",
    [](const Settings& s) {
      return s.needs_statistics() || s.flight || (s.throttle_trace && s.needs_profiler());
    }};
constexpr Prerequisite a_budgeted_trace{"budget, and out or group", [](const Settings& s) {
                                          return s.overhead_budget > 0 && s.needs_profiler();
                                        }};
constexpr Prerequisite any_trace{"out or flight",
                                 [](const Settings& s) { return s.needs_profiler() || s.flight; }};
constexpr Prerequisite a_timeline{"flight, or out as .json, .json.gz, .pftrace or .html",
                                  has_timeline};
constexpr Prerequisite a_use_for_inputs{
    "group=inputs, flight, or out as .json, .json.gz, .pftrace or .html",
    [](const Settings& s) { return has_timeline(s) || s.grouping.group_by_inputs; }};
constexpr Prerequisite any_prometheus{"metrics, or a summary in .prom", has_prometheus};
constexpr Prerequisite some_metrics{"metrics",
                                    [](const Settings& s) { return !s.metrics_file.empty(); }};
constexpr Prerequisite a_recorder{"flight", [](const Settings& s) { return s.flight; }};

struct Option {
  Text usage;  // Begins with its name.
  Text help;
  Text expects;
  Prerequisite needs;
  bool (*apply)(Settings&, Text value);

  Text name() const { return usage.substr(0, usage.find_first_of("[=")); }
};

constexpr Text expects_switch = "no value, or on or off";
constexpr Text expects_share = "a share from 0 to 1, such as 0.01 or 1%";
constexpr Text expects_patterns = "patterns such as parse*|load";

// clang-format off
constexpr Option all_options[] = {
  {"summary[=FILE]", "At exit, print a table on stderr, or write .txt .csv .json .prom .html",
   "no value, or a file ending in .txt, .csv, .json, .prom or .html", nothing_else, set_summary},
  {"out=FILE", "At exit, write a trace: .json .json.gz .pftrace .folded .html",
   "a file ending in .json, .json.gz, .pftrace, .folded, .html, .txt, .csv or .prom", nothing_else,
   add_output_file},
  {"metrics=FILE", "Keep a file of Prometheus text up to date", "a file", nothing_else,
   set_metrics},
  {"flight[=FILE]", "Run a flight recorder; with no trigger given, as crash,signal",
   "no value, or a file ending in .json, .json.gz, .pftrace, .folded or .html", nothing_else,
   set_flight},
  {"every=TIME", "Also write the summary this often, for a run that may be killed",
   "a time of 1ms or more, such as 10s", a_summary,
   [](Settings& s, Text v) { return set_interval(s.rewrite_interval, v); }},
  {"allow_attach", "Let this user's recfn record and top attach where Yama forbids it",
   expects_switch, nothing_else,
   [](Settings& s, Text v) { return set_switch(s.allows_attach, v); }},
  {"help", "Print this text", expects_switch, nothing_else,
   [](Settings& s, Text v) { return set_switch(s.help, v); }},

  {"names=A|B", "Record only these scopes; * and ? are wildcards", expects_patterns, any_output,
   [](Settings& s, Text v) { return add_patterns(s.names, v); }},
  {"categories=A|B", "Record only these categories", expects_patterns, any_output,
   [](Settings& s, Text v) { return add_patterns(s.categories, v); }},
  {"exclude=A|B", "Leave out these scopes", expects_patterns, any_output,
   [](Settings& s, Text v) { return add_patterns(s.exclude, v); }},
  {"exclude_categories=A|B", "Leave out these categories", expects_patterns, any_output,
   [](Settings& s, Text v) { return add_patterns(s.exclude_categories, v); }},
  {"torch_ops", "Also record PyTorch's operators", expects_switch, any_output,
   [](Settings& s, Text v) { return set_switch(s.torch_ops, v); }},
  {"min_duration=TIME", "Leave shorter scopes out of traces and dumps", "a time such as 10us",
   any_trace, [](Settings& s, Text v) { return assign_if(s.min_duration, parse_time(v)); }},
  {"sampling=SHARE", "Record this share of calls", expects_share, any_output,
   [](Settings& s, Text v) { return assign_if(s.sampling, parse_share(v)); }},
  {"roots=SHARE", "Record this share of call trees, each of them whole", expects_share,
   any_output, [](Settings& s, Text v) { return assign_if(s.sampling_roots, parse_share(v)); }},
  {"budget=SHARE", "Limit the overhead of summary, metrics and flight to this share",
   expects_share, a_use_for_budget,
   [](Settings& s, Text v) { return assign_if(s.overhead_budget, parse_share(v)); }},
  {"throttle_trace", "Put the trace for out under the budget too", expects_switch, a_budgeted_trace,
   [](Settings& s, Text v) { return set_switch(s.throttle_trace, v); }},
  {"memory=SIZE", "The most memory for each observer (256M)", "a size of 64K or more, such as 512M",
   any_output, set_memory},
  {"max_dynamic_names=N", "The most dynamic names with rows of their own (1000)", "a whole number",
   live_figures, [](Settings& s, Text v) { return assign_if(s.max_dynamic_names, parse_count(v)); }},
  {"cpu", "Split each scope's time into CPU, blocked and preempted time", expects_switch,
   any_output, [](Settings& s, Text v) { return set_switch(s.cpu, v); }},
  {"allocations", "Count each scope's heap allocations and bytes", expects_switch, any_output,
   [](Settings& s, Text v) { return set_switch(s.allocations, v); }},
  {"inputs", "Record inputs in traces", expects_switch, a_use_for_inputs,
   [](Settings& s, Text v) { return set_switch(s.record_inputs, v); }},
  {"outputs", "Record outputs in traces", expects_switch, a_timeline,
   [](Settings& s, Text v) { return set_switch(s.record_outputs, v); }},

  {"sort=COLUMN", "Sort the table by a column, such as calls, self, p99 or self_cpu",
   "name, calls, total, self, mean, min, p50, p90, p99 or max; or cpu, blocked, preempted, "
   "allocations or allocated_bytes, each also after self_", a_table, set_sort},
  {"reverse", "Reverse the table's order", expects_switch, a_table,
   [](Settings& s, Text v) { return set_switch(s.table.reverse, v); }},
  {"limit=N", "Show at most this many rows", "a whole number", a_table,
   [](Settings& s, Text v) { return assign_if(s.table.limit, parse_count(v)); }},
  {"tree", "Show the call tree", expects_switch, a_table,
   [](Settings& s, Text v) { return set_switch(s.table.tree, v); }},
  {"locations", "Show each row's file and line", expects_switch, a_table,
   [](Settings& s, Text v) { return set_switch(s.table.locations, v); }},
  {"group=BY", "Split rows by process, thread, inputs or site; combine as thread|site",
   "process, thread, inputs or site", a_summary, set_group},

  {"interval=TIME", "The time between writes of metrics (15s)",
   "a time of 1ms or more, such as 15s", some_metrics,
   [](Settings& s, Text v) { return set_interval(s.metrics.interval, v); }},
  {"label=NAME:VALUE", "Put a label on all metrics", "a name and a value, such as service:shop",
   any_prometheus, add_label},
  {"prefix=WORD", "Start the metrics' names with this (recfn)", "letters, digits and underscores",
   any_prometheus, [](Settings& s, Text v) {
     return is_metric_word(v) && !s.metrics.prometheus.prefix.assign(v).empty(); }},

  {"slow=[NAME:]TIME", "Dump when such a scope runs for longer",
   "a pattern and a time, such as request:250ms", nothing_else, add_slow_scope},
  {"signal[=NAME]", "Dump on this signal (USR2)",
   "a spare signal, such as USR1, USR2 or HUP, or its number", nothing_else, set_signal},
  {"crash", "Dump on a crash", expects_switch, nothing_else,
   [](Settings& s, Text v) { return set_switch(s.dump_on_crash, v); }},
  {"ring=SIZE", "The flight recorder's memory for each thread (256K)",
   "a size of 16K or more, such as 1M", a_recorder,
   [](Settings& s, Text v) { return set_ring_bytes(s.recorder.memory_per_thread, v); }},
  {"dump_size=SIZE", "The most event data from other threads in one dump (4M)",
   "a size of 16K or more, such as 32M", a_recorder,
   [](Settings& s, Text v) { return set_ring_bytes(s.recorder.dump_size, v); }},
  {"max_dumps=N", "The most dumps to write (10)", "a whole number", a_recorder,
   [](Settings& s, Text v) { return assign_if(s.recorder.max_dumps, parse_count(v)); }},
  {"dump_interval=TIME", "The least time between dumps (10s)", "a time such as 30s", a_recorder,
   [](Settings& s, Text v) { return assign_if(s.recorder.min_dump_interval, parse_time(v)); }},
};
// clang-format on

// Whoever knows a field of the C++ or Python options may write its name.
constexpr std::pair<Text, Text> options_by_field[] = {
    {"dump_on_crash", "crash"},    {"dump_path", "flight"},
    {"dump_signal", "signal"},     {"memory_limit", "memory"},
    {"memory_per_thread", "ring"}, {"min_dump_interval", "dump_interval"},
    {"overhead_budget", "budget"}, {"record_inputs", "inputs"},
    {"record_outputs", "outputs"}, {"sampling_roots", "roots"},
    {"slow_scopes", "slow"},       {"sort_by", "sort"}};

const Option* find_option(Text name) {
  std::string wanted = normalised(name);
  for (const auto& [field, option] : options_by_field) {
    if (normalised(field) == wanted) wanted = normalised(option);
  }
  for (const Option& option : all_options) {
    if (normalised(option.name()) == wanted) return &option;
  }
  return nullptr;
}

bool is_available(const Option& option) {
  const Text name = option.name();
  if (name == "allow_attach") return base::on_linux;
  return !base::on_windows || (name != "cpu" && name != "signal" && name != "crash");
}

Takes takes(Text name) {
  const Option* option = name.size() < 64 ? find_option(name) : nullptr;
  if (option == nullptr) return Takes::no_such_option;
  if (option->usage.find("FILE") != Text::npos) return Takes::path;
  const bool holds_text =
      option->usage.find("A|B") != Text::npos || option->usage.find(':') != Text::npos;
  return holds_text ? Takes::any_text : Takes::quantity;
}

std::string quoted_briefly(Text text) {
  constexpr std::size_t most = 200;
  return "'" + base::printable(text.substr(0, most)) + (text.size() > most ? "...'" : "'");
}

// The options that begin alike, as a question; a bare `on` is a wish for a summary.
std::string suggestion_for(Text name) {
  const std::string start = parse_switch(name) == true ? "sum" : normalised(name).substr(0, 3);
  std::string alike;
  for (const Option& option : all_options) {
    if (start.size() < 3 || normalised(option.name()).substr(0, 3) != start) continue;
    alike.append(alike.empty() ? "did you mean " : " or ").append(option.name());
  }
  return alike.empty() ? alike : alike + "? ";
}

// A trigger implies a flight recorder, and a recorder without one would never write anything.
void settle_flight(Settings& settings) {
  FlightRecorderOptions& recorder = settings.recorder;
  const bool has_trigger = !recorder.slow_scopes.empty() || settings.dump_signal.value_or(0) != 0 ||
                           settings.dump_on_crash.value_or(false);
  const bool by_default = settings.flight && !has_trigger;
  recorder.dump_signal = settings.dump_signal.value_or(by_default ? platform::spare_signal : 0);
  recorder.dump_on_crash = settings.dump_on_crash.value_or(by_default && platform::has_signals);
  settings.flight = has_trigger || recorder.dump_signal != 0 || recorder.dump_on_crash;
  if (by_default && !settings.flight) {
    settings.mistakes.push_back(
        fmt::format("'flight' in RECFN has no effect without {}",
                    platform::has_signals ? "slow, signal or crash" : "slow"));
  }
}

}  // namespace

bool has_table(const Settings& settings) {
  return settings.print_summary || writes_summary_as(settings, SummaryFormat::table) ||
         writes_summary_as(settings, SummaryFormat::csv) ||
         writes_summary_as(settings, SummaryFormat::json);
}

Settings parse_settings(std::string_view text) {
  Settings settings;
  if (parse_switch(text) == false) return settings;

  std::vector<const Option*> given;
  for (const auto& [item, name, value, may_hold_options] : split_options(text, takes)) {
    if (item.size() + 2 >= trimmed(text).size() && parse_switch(item) == false)
      break;  // In quotes.
    const Option* option = find_option(name);
    if (option == nullptr) {
      settings.mistakes.push_back(fmt::format("unknown option {} in RECFN; {}RECFN=help lists them",
                                              quoted_briefly(name.empty() ? item : name),
                                              suggestion_for(name)));
    } else if (!is_available(*option)) {
      settings.mistakes.push_back(fmt::format("ignoring {} in RECFN: {}", quoted_briefly(item),
                                              base::not_available(option->name())));
    } else if (!option->apply(settings, value)) {
      settings.mistakes.push_back(fmt::format("ignoring {} in RECFN: {} takes {}",
                                              quoted_briefly(item), option->name(),
                                              option->expects));
    } else if (may_hold_options) {
      settings.mistakes.push_back(fmt::format(
          "taking {} in RECFN as one option; put commas between options, or the value in quotes",
          quoted_briefly(item)));
    } else if (value.find_first_of("\"'") == 0 &&
               std::count(item.begin(), item.end(), value[0]) == 1) {
      settings.mistakes.push_back(
          fmt::format("the quote in {} in RECFN is not closed, and is taken as part of the value",
                      quoted_briefly(item)));
    } else if (std::find(given.begin(), given.end(), option) == given.end()) {
      given.push_back(option);
    }
  }
  settle_flight(settings);

  // After a mistake, an option that has lost its purpose is no second one.
  if (!settings.mistakes.empty()) return settings;
  for (const Option* option : given) {
    if (option->needs.holds(settings)) continue;
    settings.mistakes.push_back(fmt::format("'{}' in RECFN has no effect without {}",
                                            option->name(), option->needs.wording));
  }
  if (settings.mistakes.empty() && settings.overhead_budget > 0 && settings.needs_profiler() &&
      !settings.throttle_trace) {
    settings.mistakes.emplace_back(
        "the budget in RECFN is not held, since the trace records every call; add throttle_trace "
        "to "
        "put it under the budget");
  }
  return settings;
}

std::vector<OptionText> option_texts() {
  std::vector<OptionText> texts;
  for (const Option& option : all_options)
    texts.push_back({option.name(), option.usage, option.help});
  return texts;
}

std::string help_text() {
  std::string text =
      "RECFN takes options separated by commas, as in RECFN=summary,sort=self,out=run-%p.html\n\n";
  for (const Option& option : all_options) {
    fmt::format_to(std::back_inserter(text), "  {:<24} {}\n", option.usage, option.help);
  }
  return text +
         "\nA SHARE is 0.01 or 1%, a SIZE 64M, a TIME 250ms. In a FILE, %p is the process id,\n"
         "%q{NAME} an environment variable, and for flight %n is the dump's number.\nWrite \\, for "
         "a comma in a value.\n";
}

}  // namespace runtime
RECFN_NAMESPACE_END
