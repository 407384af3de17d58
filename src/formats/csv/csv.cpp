// A Summary as CSV that is safe to open in a spreadsheet.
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

  /// Keeps only the name and the calls of the record that follows, so that no sum of times is off.
  bool is_loss = false;
  std::string header;
  std::string cells;

 private:
  std::string& next(const char* key) {
    if (!header.empty()) {
      header += ',';
      cells += ',';
    }
    header += key;
    const std::string_view column = key;
    return is_loss && column != "name" && column != "calls" ? left_out_ : cells;
  }

  std::string left_out_;
};

std::string loss_line(const char* name, std::uint64_t calls, bool in_tree) {
  if (calls == 0) return "";
  CsvLine line;
  line.is_loss = true;
  if (in_tree) {
    CallNode node{name};
    node.calls = calls;
    line.node({&node, 0, 0}, 0);
  } else {
    ScopeStats row{name};
    row.calls = calls;
    line.row(row);
  }
  return line.cells + '\n';
}

}  // namespace
}  // namespace formats

std::string to_csv(const Summary& summary, const TableOptions& options) {
  std::string out;
  if (formats::shows_tree(summary, options)) {
    std::size_t id = 0;
    for (const formats::TreeLine& node : formats::list_tree(summary, options)) {
      formats::CsvLine line;
      line.node(node, id++);
      if (out.empty()) out = line.header + '\n';
      out += line.cells + '\n';
    }
    return out + formats::loss_line("(not in the tree)", summary.dropped_from_tree, true) +
           formats::loss_line("(dropped)", summary.dropped, true);
  }

  formats::CsvLine blank;
  blank.row({});
  out = blank.header + '\n';
  for (const ScopeStats* row : formats::list_rows(summary, options)) {
    formats::CsvLine line;
    line.row(*row);
    out += line.cells + '\n';
  }
  return out + formats::loss_line("(dropped)", summary.dropped, false);
}

RECFN_NAMESPACE_END
