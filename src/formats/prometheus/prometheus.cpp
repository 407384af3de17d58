// A Summary in Prometheus's text format.
#include <recfn/export.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>

#include "base/text.hpp"
#include "model/checked.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using Bounds = std::vector<std::chrono::nanoseconds>;

/// What the rows with one set of labels add up to.
struct Series {
  double calls = 0;
  double samples = 0;
  double sum = 0;
  double total = 0;
  std::optional<double> self = 0;
  double sampling_rate = 1;
  std::optional<double> error;
  Histogram histogram;
  std::vector<MeasureStats> measures;
};

bool is_identifier(const std::string& name) {
  constexpr std::string_view allowed =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return !name.empty() && name.find_first_not_of(allowed) == std::string::npos && name[0] > '9';
}

[[noreturn]] void reject_option(const char* what, const std::string& value, const char* why) {
  throw std::invalid_argument("recfn: the Prometheus " + std::string(what) + " '" +
                              base::printable(value) + "' " + why);
}

void check_options(const PrometheusOptions& options) {
  constexpr const char* malformed = "must match [a-zA-Z_][a-zA-Z0-9_]*";
  if (!is_identifier(options.prefix)) reject_option("prefix", options.prefix, malformed);
  std::set<std::string> taken{"scope", "category", "thread", "inputs", "kind", "le"};
  for (const auto& [name, value] : options.labels) {
    if (!is_identifier(name)) reject_option("label", name, malformed);
    if (name.compare(0, 2, "__") == 0) reject_option("label", name, "is reserved");
    if (!taken.insert(name).second) reject_option("label", name, "is already in use");
  }
  std::chrono::nanoseconds previous(-1);
  for (const std::chrono::nanoseconds bound : options.buckets) {
    // Past 2^52 ns, two bounds could be the same number of seconds.
    if (bound <= previous || bound.count() > std::int64_t{1} << 52) {
      reject_option("bucket", std::to_string(bound.count()) + " ns",
                    "must be above the one before it, and between 0 and 52 days");
    }
    previous = bound;
  }
}

Bounds default_bounds() {
  Bounds bounds;
  for (std::int64_t power = 100; power < 100'000'000'000; power *= 10) {
    for (const std::int64_t bound : {power, power * 5 / 2, power * 5}) bounds.emplace_back(bound);
  }
  bounds.emplace_back(std::chrono::seconds(100));
  return bounds;
}

void append_label(std::string& labels, std::string_view name, std::string_view value) {
  if (!labels.empty()) labels += ',';
  labels += name;
  labels += "=\"";
  for (const char c : base::printable(value, "\n\t")) {
    if (c == '\\' || c == '"' || c == '\n') labels += '\\';
    labels += c == '\n' ? 'n' : c;
  }
  labels += '"';
}

/// Keyed by the labels as they are written, so rows that repair made alike share their series.
std::map<std::string, Series> gather_series(const Summary& summary, const std::string& common) {
  const auto in_ns = [](std::chrono::nanoseconds time) {
    return static_cast<double>(model::checked_time(time));
  };
  std::map<std::string, Series> all;
  for (const ScopeStats& row : summary.rows) {
    std::string labels = common;
    append_label(labels, "scope", row.first_name.empty() ? row.name : row.first_name);
    if (!row.category.empty()) append_label(labels, "category", row.category);
    if (!row.thread.empty()) append_label(labels, "thread", row.thread);
    if (!row.inputs.empty()) append_label(labels, "inputs", row.inputs);
    if (row.async) append_label(labels, "kind", "async");

    const auto [entry, added] = all.try_emplace(labels);
    Series& series = entry->second;
    if (added) {
      series.measures = row.measures;
    } else {
      model::add_measures(series.measures, row.measures);
    }
    series.calls += static_cast<double>(row.calls);
    series.samples += static_cast<double>(row.samples);
    series.sum += in_ns(row.sum);
    series.total += in_ns(row.total);
    series.self =
        row.self && series.self ? std::optional(*series.self + in_ns(*row.self)) : std::nullopt;
    if (row.estimated) series.error = std::max(series.error.value_or(0), row.error);
    series.sampling_rate = std::min(series.sampling_rate, row.sampling_rate);
    series.histogram.merge(row.histogram);
  }
  return all;
}

/// With no exponent, so that a bound reads the same in every query.
std::string plain_number(double value) {
  char digits[400];
  return {digits,
          base::to_chars(digits, digits + sizeof digits, value, std::chars_format::fixed).ptr};
}

class Exposition {
 public:
  explicit Exposition(std::string prefix) : prefix_(std::move(prefix)) {}

  void family(const std::string& name, const char* type, const std::string& help) {
    family_ = prefix_ + '_' + name;
    heading_ = "# HELP " + family_ + ' ' + help + "\n# TYPE " + family_ + ' ' + type + '\n';
  }

  void sample(const std::string& labels, double value, const char* suffix = "") {
    text += heading_;
    heading_.clear();
    text.append(family_).append(suffix);
    if (!labels.empty()) text.append("{").append(labels).append("}");
    text.append(" ").append(plain_number(value)).append("\n");
  }

  void histogram(const std::string& labels, const Series& series, const Bounds& bounds) {
    const auto bucket_sample = [&](const std::string& bound, double count) {
      sample(labels + ",le=\"" + bound + '"', count, "_bucket");
    };
    // A fine bucket that straddles a bound counts as below it, so a call of just that length does.
    auto fine = series.histogram.buckets().begin();
    double below = 0;
    for (const std::chrono::nanoseconds bound : bounds) {
      const std::uint32_t last = Histogram::bucket_of(static_cast<std::uint64_t>(bound.count()));
      for (; fine != series.histogram.buckets().end() && fine->index <= last; ++fine) {
        below += fine->count;
      }
      bucket_sample(plain_number(static_cast<double>(bound.count()) / 1e9),
                    std::min(std::round(below), series.calls));
    }
    bucket_sample("+Inf", series.calls);
    sample(labels, series.sum / 1e9, "_sum");
    sample(labels, series.calls, "_count");
  }

  std::string text;

 private:
  std::string prefix_;
  std::string family_;
  std::string heading_;  // written before the family's first sample, if there is one
};

void add_measure_family(Exposition& out, const std::map<std::string, Series>& all,
                        const model::MeasureInfo& info, bool self) {
  const bool is_time = info.unit == model::Unit::time;
  out.family(std::string(self ? "scope_self_" : "scope_") + info.name +
                 (is_time ? "_seconds_total" : "_total"),
             "counter",
             std::string(info.description) + (self ? ", in a scope but not in its children."
                                                   : ", inside a scope's outermost calls."));
  for (const auto& [labels, series] : all) {
    if (const auto amount = model::amount_in(series.measures, info.measure, self))
      out.sample(labels, static_cast<double>(*amount) / (is_time ? 1e9 : 1));
  }
}

}  // namespace
}  // namespace formats

std::string to_prometheus(const Summary& summary, const PrometheusOptions& options) {
  using namespace formats;
  check_options(options);
  const Bounds bounds = options.buckets.empty() ? default_bounds() : options.buckets;
  std::string common;
  for (const auto& [name, value] : options.labels) append_label(common, name, value);
  const std::map<std::string, Series> all = gather_series(summary, common);

  Exposition out(options.prefix);
  out.family("scope_duration_seconds", "histogram", "How long each call of a scope took.");
  for (const auto& [labels, series] : all) out.histogram(labels, series, bounds);

  out.family("scope_inclusive_seconds_total", "counter", "Time inside a scope's outermost calls.");
  for (const auto& [labels, series] : all) out.sample(labels, series.total / 1e9);

  out.family("scope_self_seconds_total", "counter", "Time in a scope but not in its children.");
  for (const auto& [labels, series] : all) {
    if (series.self) out.sample(labels, *series.self / 1e9);
  }

  for (const model::MeasureInfo& info : model::all_measures) {
    for (const bool self : {false, true}) add_measure_family(out, all, info, self);
  }

  out.family("scope_samples_total", "counter", "Calls that were measured; the rest are estimated.");
  for (const auto& [labels, series] : all) out.sample(labels, series.samples);

  out.family("scope_sampling_ratio", "gauge", "The share of a scope's calls that is measured.");
  for (const auto& [labels, series] : all) out.sample(labels, std::max(0.0, series.sampling_rate));

  out.family("scope_error_ratio", "gauge",
             "How far off a scope's estimated time may be, as a share.");
  for (const auto& [labels, series] : all) {
    if (series.error) out.sample(labels, *series.error);
  }

  out.family("overhead_seconds_total", "counter", "Estimated time spent on measuring.");
  out.sample(common, static_cast<double>(model::checked_time(summary.overhead)) / 1e9);

  out.family("dropped_scopes_total", "counter",
             "Scopes that were lost for lack of memory, or at a limit.");
  out.sample(common, static_cast<double>(summary.dropped));

  out.family("dropped_events_total", "counter",
             "Instants, counter readings and flows that were lost.");
  if (summary.dropped_events != 0) out.sample(common, static_cast<double>(summary.dropped_events));

  out.family("dropped_arguments_total", "counter", "Inputs and outputs that were cut or lost.");
  if (summary.dropped_arguments != 0)
    out.sample(common, static_cast<double>(summary.dropped_arguments));

  out.family("min_duration_seconds", "gauge", "Shorter scopes are not counted.");
  if (summary.min_duration.count() > 0)
    out.sample(common, static_cast<double>(summary.min_duration.count()) / 1e9);
  return std::move(out.text);
}

RECFN_NAMESPACE_END
