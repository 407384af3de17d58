// A Diff as JSON, one row a line.
#include <iterator>

#include "formats/diff/diff_tables.hpp"
#include "formats/json/json_records.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

// In the order of Cause.
constexpr const char* cause_keys[] = {"unchanged",
                                      "appeared",
                                      "vanished",
                                      "more_calls",
                                      "fewer_calls",
                                      "slower_calls",
                                      "faster_calls",
                                      "more_and_slower_calls",
                                      "more_but_faster_calls",
                                      "fewer_but_slower_calls",
                                      "fewer_and_faster_calls",
                                      "unknown"};

void write_run_figures(JsonRecords& records, const char* key, const RunFigures& figures,
                       const std::vector<model::MeasureInfo>& measures) {
  std::string& out = records.member(key) += '{';
  records.share("calls", figures.calls);
  records.time("total_ns", figures.total);
  records.time("self_ns", figures.self);
  records.time("mean_ns", figures.mean);
  records.time("p99_ns", figures.p99);
  records.measures(measures, figures.measures);
  out += '}';
}

}  // namespace
}  // namespace formats

std::string to_json(const Diff& diff, const DiffTableOptions& options) {
  std::string out = "{";
  formats::JsonRecords records(out);
  records.count("version", 1);
  records.count("runs_before", diff.runs_before);
  records.count("runs_after", diff.runs_after);
  records.count("dropped_before", diff.dropped_before);
  records.count("dropped_after", diff.dropped_after);
  records.count("row_count", diff.rows.size());
  const auto measures = formats::diff_measures(diff);
  records.member("changes") += '[';
  for (std::size_t i = 0; i < formats::rows_to_show(diff, options); ++i) {
    const ScopeDiff& row = diff.rows[i];
    const auto cause = static_cast<std::size_t>(row.cause);
    out += i == 0 ? "\n{" : ",\n{";
    records.text("name", row.name);
    records.text("thread", row.thread);
    records.text("inputs", row.inputs);
    records.flag("async", row.async);
    records.flag("estimated", row.estimated);
    records.text("cause", formats::cause_keys[cause < std::size(formats::cause_keys) ? cause : 0]);
    records.time("change_ns", row.change());
    records.time("noise_ns", row.noise);
    formats::write_run_figures(records, "before", row.before, measures);
    formats::write_run_figures(records, "after", row.after, measures);
    out += '}';
  }
  return out + "\n]}\n";
}

RECFN_NAMESPACE_END
