// A Summary as CSV that is safe to open in a spreadsheet.
#include <algorithm>
#include <cmath>

#include "base/csv.hpp"
#include "base/text.hpp"
#include "formats/records.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// Builds one line, and beside it the header for such lines.
class CsvLine final : public RecordWriter {
 public:
  void text(const char* key, const std::string& value) override {
    next(key) += base::csv_cell(base::printable(value, "\t\n\r"));
  }
  void flag(const char* key, bool value) override { next(key) += value ? "true" : "false"; }
  void count(const char* key, std::optional<std::uint64_t> value) override {
    next(key) += value ? std::to_string(*value) : "";
  }
  void time(const char* key, std::optional<std::chrono::nanoseconds> value) override {
    next(key) += value ? std::to_string(value->count()) : "";
  }
  void share(const char* key, double value) override {
    std::string& line = next(key);
    if (std::isfinite(value)) base::append_number(line, value);
  }

  std::string header;
  std::string cells;

 private:
  std::string& next(const char* key) {
    if (!header.empty()) {
      header += ',';
      cells += ',';
    }
    header += key;
    return cells;
  }
};

// A line that has a name, `calls` and as many cells as the header.
std::string loss_line(const std::string& header, const std::string& name,
                      std::optional<std::uint64_t> calls) {
  const auto commas = [&](std::size_t end) {
    return static_cast<std::size_t>(std::count(header.data(), header.data() + end, ','));
  };
  const std::size_t before = commas(header.find(",calls,") + 1);
  return name + std::string(before, ',') + (calls ? std::to_string(*calls) : "") +
         std::string(commas(header.size()) - before, ',') + '\n';
}

// Nothing in them but `calls`, so that no sum of times is off.
std::string loss_lines(const Summary& summary, const std::string& header, bool in_tree) {
  std::string lines;
  const auto add = [&](const char* name, std::uint64_t count) {
    if (count != 0) lines += loss_line(header, name, count);
  };
  if (summary.min_duration.count() > 0) {
    lines = loss_line(header,
                      "(shorter than " + std::to_string(summary.min_duration.count()) + " ns)", {});
  }
  add("(arguments dropped)", summary.dropped_arguments);
  add("(other events dropped)", summary.dropped_events);
  add("(not in the tree)", in_tree ? summary.dropped_from_tree : 0);
  add("(dropped)", summary.dropped);
  return lines;
}

}  // namespace
}  // namespace formats

std::string to_csv(const Summary& summary, const TableOptions& options) {
  std::string header;
  std::string lines;
  const bool as_tree = formats::shows_tree(summary, options);
  if (as_tree) {
    const std::vector<model::MeasureInfo> measures = model::measures_in(summary.tree);
    std::size_t id = 0;
    for (const formats::TreeLine& node : formats::list_tree(summary, options)) {
      formats::CsvLine line;
      line.node(node, id++);
      line.measures(measures, node.node->measures);
      header = std::move(line.header);
      lines += line.cells + '\n';
    }
  } else {
    const bool has_estimates = std::any_of(summary.rows.begin(), summary.rows.end(),
                                           [](const ScopeStats& row) { return row.estimated; });
    const std::vector<model::MeasureInfo> measures = model::measures_in(summary.rows);
    const auto line_of = [&](const ScopeStats& row) {
      formats::CsvLine line;
      line.row(row);
      if (has_estimates) line.accuracy(row);
      line.measures(measures, row.measures);
      return line;
    };
    header = line_of({}).header;
    for (const ScopeStats* row : formats::list_rows(summary, options))
      lines += line_of(*row).cells + '\n';
  }
  return header + '\n' + lines + formats::loss_lines(summary, header, as_tree);
}

RECFN_NAMESPACE_END
