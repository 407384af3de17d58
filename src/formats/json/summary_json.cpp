// A Summary as JSON, one row a line.
#include "base/text.hpp"
#include "formats/distortion.hpp"
#include "formats/records.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

class JsonRecords final : public RecordWriter {
 public:
  explicit JsonRecords(std::string& out) : out_(out) {}

  void text(const char* key, const std::string& value) override {
    base::append_json_string(member(key), value);
  }
  void flag(const char* key, bool value) override { member(key) += value ? "true" : "false"; }
  void count(const char* key, std::optional<std::uint64_t> value) override {
    member(key) += value ? std::to_string(*value) : "null";
  }
  void time(const char* key, std::optional<std::chrono::nanoseconds> value) override {
    member(key) += value ? std::to_string(value->count()) : "null";
  }
  void share(const char* key, double value) override {
    base::append_json_double(member(key), value);
  }

  /// Writes the key, and returns the text to append its value to.
  std::string& member(const char* key) {
    if (!out_.empty() && out_.back() != '{') out_ += ',';
    base::append_json_string(out_, key);
    return out_ += ':';
  }

 private:
  std::string& out_;
};

/// Joins buckets to sixteen for each power of two, which is all that a picture can show.
void append_histogram(std::string& out, const Histogram& histogram) {
  Histogram coarse;
  for (const Histogram::Bucket& bucket : histogram.buckets()) {
    const std::uint64_t value = Histogram::lowest_in(bucket.index);
    const int spare_bits = 63 - __builtin_clzll(value | 16) - 4;
    coarse.add(std::chrono::nanoseconds(value >> spare_bits << spare_bits), bucket.count);
  }
  out += '[';
  for (const Histogram::Bucket& bucket : coarse.buckets()) {
    out += out.back() == '[' ? "[" : ",[";
    base::append_number(out, Histogram::lowest_in(bucket.index));
    out += ',';
    base::append_json_double(out, bucket.count);
    out += ']';
  }
  out += ']';
}

}  // namespace

std::string summary_json_members(const Summary& summary, const TableOptions& options,
                                 bool histograms) {
  std::string out;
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

  records.member("rows") += '[';
  for (const ScopeStats* row : list_rows(summary, options)) {
    open_record();
    records.row(*row);
    if (row->estimated) records.accuracy(*row);
    if (distortion.affects(*row)) records.flag("distorted", true);
    if (!row->short_name.empty()) records.text("short_name", row->short_name);
    if (histograms) append_histogram(records.member("histogram"), row->histogram);
    out += '}';
  }
  out += "\n]";
  if (!options.tree) return out;

  records.member("tree") += '[';
  std::size_t id = 0;
  for (const TreeLine& line : list_tree(summary, options)) {
    open_record();
    records.node(line, id++);
    out += '}';
  }
  out += "\n]";
  return out;
}

}  // namespace formats

std::string to_json(const Summary& summary, const TableOptions& options) {
  return "{" + formats::summary_json_members(summary, options, false) + "}\n";
}

RECFN_NAMESPACE_END
