// Which cell a measurement goes into, and the digits that it shows there.
#include "timer/table.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

double round_to_figures(double value, int figures) {
  if (!std::isnormal(value)) return 0;
  const double step = std::pow(10.0, std::floor(std::log10(value)) + 1 - figures);
  return std::round(value / step) * step;
}

std::string format_time(Seconds time, const TimeUnit& unit) {
  const double value = unit.count(time);
  return fmt::format("{:.{}f}", value, std::max(1, decimals_for(value, 3)));
}

std::string format_median(const Measurement& measurement, const TimeUnit& unit, bool trim) {
  if (!trim) return format_time(measurement.median(), unit);
  const double value = unit.count(measurement.median());
  int figures = measurement.significant_figures();
  // One figure would show both 151 and 249 as 200.
  if (std::abs(round_to_figures(value, figures) - value) > 0.05 * value) ++figures;
  const double rounded = round_to_figures(value, figures);
  return fmt::format("{:.{}f}", rounded, decimals_for(rounded, figures));
}

Table::Cell make_cell(Measurement measurement, const TimeUnit& unit, const Compare::Style& style) {
  std::string number = format_median(measurement, unit, style.trim_significant_figures);
  const double spread = measurement.relative_iqr();
  const bool marked = style.highlight_warnings && spread >= noisy_spread;
  return {std::move(measurement), std::move(number),
          marked ? fmt::format("(! {:.0f}%)", 100 * spread) : ""};
}

// Numbers keys in order of first appearance.
template <class Key>
class Numbering {
 public:
  std::size_t of(const Key& key) { return numbers_.emplace(key, numbers_.size()).first->second; }
  std::size_t size() const { return numbers_.size(); }

 private:
  std::map<Key, std::size_t> numbers_;
};

std::string row_name(const TaskSpec& task, bool show_env, int repeat) {
  std::string name = task.sub_label;
  if (show_env && !task.env.empty()) name = "(" + task.env + (name.empty() ? ")" : ") ") + name;
  if (repeat > 1) name += fmt::format("{}#{}", name.empty() ? "" : " ", repeat);
  return printable(name);
}

std::vector<std::string> make_notes(const Table& table) {
  bool marked = false;
  bool unoptimized = false;
  bool unmeasurable = false;
  std::string far_means;
  for (const Table::Row& row : table.rows) {
    for (const std::optional<Table::Cell>& cell : row.cells) {
      if (!cell) continue;
      marked |= !cell->warning.empty();
      unoptimized |= !cell->measurement.optimized();
      unmeasurable |= cell->measurement.stop_reason() == StopReason::unmeasurable;
      const Seconds mean = cell->measurement.mean();
      if (mean_is_far(mean.count(), cell->measurement.median().count())) {
        far_means += fmt::format("{}{} has a mean of {}", far_means.empty() ? "" : "; ",
                                 cell->number, format_time(mean, table.unit));
      }
    }
  }
  std::vector<std::string> notes{
      fmt::format("Times are in {} ({}).", table.unit.name, table.unit.symbol)};
  if (marked) {
    notes.emplace_back(
        "(! XX%) Measurement has high variance, where XX is the IQR / median * 100.");
  }
  if (!far_means.empty())
    notes.push_back("WARNING: Some medians are far from their means: " + far_means + '.');
  if (unoptimized) notes.emplace_back("WARNING: Some statements were built without optimisation.");
  if (unmeasurable) notes.emplace_back("WARNING: The clock did not see some statements' calls.");
  return notes;
}

Table make_table(std::vector<Measurement> measurements, const Compare::Style& style) {
  Table table;
  table.label = printable(measurements.front().task().label);
  Numbering<std::string> columns;
  Numbering<std::string> envs;
  Seconds shortest = Seconds::max();
  for (const Measurement& measurement : measurements) {
    const TaskSpec& task = measurement.task();
    if (columns.of(task.description) == table.columns.size()) {
      table.columns.push_back(printable(task.description));
    }
    envs.of(task.env);
    shortest = std::min(shortest, measurement.median());
  }
  table.unit = unit_for(shortest);

  // Tasks that differ only in items or bytes claim the same cell; each gets a row of its own.
  std::map<std::tuple<int, std::string, std::string, std::size_t>, int> claims;
  Numbering<std::tuple<std::string, std::string, int>> row_order;
  std::map<std::pair<int, std::size_t>, Table::Row> rows;
  for (Measurement& measurement : measurements) {
    const TaskSpec& task = measurement.task();
    const std::size_t column = columns.of(task.description);
    const int repeat = ++claims[{task.threads, task.env, task.sub_label, column}];
    Table::Row& row = rows[{task.threads, row_order.of({task.env, task.sub_label, repeat})}];
    row.threads = task.threads;
    row.name = row_name(task, envs.size() > 1, repeat);
    row.cells.resize(table.columns.size());
    row.cells[column] = make_cell(std::move(measurement), table.unit, style);
  }
  for (auto& entry : rows) table.rows.push_back(std::move(entry.second));
  table.notes = make_notes(table);
  return table;
}

}  // namespace

std::vector<Table> make_tables(const Compare& compare) {
  Numbering<std::string> labels;
  std::vector<std::vector<Measurement>> groups;
  for (Measurement& measurement : merge(compare.measurements())) {
    const std::size_t group = labels.of(measurement.task().label);
    groups.resize(labels.size());
    groups[group].push_back(std::move(measurement));
  }
  std::vector<Table> tables;
  tables.reserve(groups.size());
  for (auto& group : groups) tables.push_back(make_table(std::move(group), compare.style()));
  return tables;
}

}  // namespace timing
RECFN_NAMESPACE_END
