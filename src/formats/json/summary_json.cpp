// A Summary as JSON, one row a line.
#include "base/bits.hpp"
#include "base/text.hpp"
#include "formats/distortion.hpp"
#include "formats/json/json_records.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// Joins buckets to sixteen for each power of two, which is all that a picture can show.
Histogram coarsened(const Histogram& histogram) {
  Histogram coarse;
  for (const Histogram::Bucket& bucket : histogram.buckets()) {
    const std::uint64_t value = Histogram::lowest_in(bucket.index);
    const int spare_bits = static_cast<int>(base::highest_bit(value | 16)) - 4;
    coarse.add(std::chrono::nanoseconds(value >> spare_bits << spare_bits), bucket.count);
  }
  return coarse;
}

void append_histogram(std::string& out, const Histogram& histogram) {
  out += '[';
  for (const Histogram::Bucket& bucket : histogram.buckets()) {
    out += out.back() == '[' ? "[" : ",[";
    base::append_number(out, Histogram::lowest_in(bucket.index));
    out += ',';
    base::append_json_double(out, bucket.count);
    out += ']';
  }
  out += ']';
}

enum class Histograms : std::uint8_t { none, coarse, full };

void append_summary_members(std::string& out, const Summary& summary, const TableOptions& options,
                            Histograms histograms) {
  JsonRecords records(out);
  const auto open_record = [&] { out += out.back() == '[' ? "\n{" : ",\n{"; };
  records.time("duration_ns", summary.duration);
  records.time("overhead_ns", summary.overhead);
  records.count("dropped", summary.dropped);
  records.count("dropped_from_tree", summary.dropped_from_tree);
  if (summary.min_duration.count() > 0) records.time("min_duration_ns", summary.min_duration);
  if (summary.dropped_events != 0) records.count("dropped_events", summary.dropped_events);
  if (summary.dropped_arguments != 0) records.count("dropped_arguments", summary.dropped_arguments);
  const Distortion distortion(summary);
  if (!distortion.notice().empty()) records.text("distortion", distortion.notice());
  records.count("row_count", summary.rows.size());
  records.count("node_count", summary.tree.size());

  const std::vector<model::MeasureInfo> measures = model::measures_in(summary.rows);
  records.member("rows") += '[';
  for (const ScopeStats* row : list_rows(summary, options)) {
    open_record();
    records.row(*row);
    if (row->estimated) records.accuracy(*row);
    records.measures(measures, row->measures);
    if (distortion.affects(*row)) records.flag("distorted", true);
    if (!row->short_name.empty()) records.text("short_name", row->short_name);
    if (histograms != Histograms::none) {
      append_histogram(records.member("histogram"),
                       histograms == Histograms::full ? row->histogram : coarsened(row->histogram));
    }
    out += '}';
  }
  out += "\n]";
  if (!options.tree) return;

  records.member("tree") += '[';
  const std::vector<model::MeasureInfo> in_tree = model::measures_in(summary.tree);
  std::size_t id = 0;
  for (const TreeLine& line : list_tree(summary, options)) {
    open_record();
    records.node(line, id++);
    records.measures(in_tree, line.node->measures);
    out += '}';
  }
  out += "\n]";
}

}  // namespace

std::string summary_json_members(const Summary& summary, const TableOptions& options,
                                 bool histograms) {
  std::string out;
  append_summary_members(out, summary, options, histograms ? Histograms::coarse : Histograms::none);
  return out;
}

}  // namespace formats

std::string to_json(const Summary& summary, const TableOptions& options) {
  std::string out = "{";
  formats::JsonRecords records(out);
  records.count("version", formats::summary_json_version);
  if (!summary.process.empty()) records.text("process", summary.process);
  TableOptions with_tree = options;
  with_tree.tree = true;
  formats::append_summary_members(out, summary, with_tree, formats::Histograms::full);
  return out + "}\n";
}

RECFN_NAMESPACE_END
