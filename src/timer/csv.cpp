// Writes each task's statistics as a row of CSV, for spreadsheets and data frames.
#include <algorithm>

#include <fmt/format.h>

#include <recfn/timer/compare.hpp>

#include "base/csv.hpp"
#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

std::string csv_text(std::string_view raw) { return base::csv_cell(printable(raw, "\t\r\n")); }

std::string csv_rate(std::optional<double> rate) {
  return rate ? fmt::format("{:.9g}", *rate) : "";
}

}  // namespace
}  // namespace timing

std::string to_csv(const Compare& compare) {
  using timing::csv_rate;
  using timing::csv_text;
  std::string text =
      "label,sub_label,description,env,threads,median_s,mean_s,p25_s,p75_s,iqr_s,blocks,"
      "number_per_run,items_per_second,bytes_per_second,stop_reason,has_warnings";
  const std::vector<Measurement> rows = merge(compare.measurements());
  const bool has_allocations = std::any_of(rows.begin(), rows.end(), [](const Measurement& row) {
    return row.allocations().has_value();
  });
  text += has_allocations ? ",allocations,allocated_bytes\n" : "\n";
  for (const Measurement& row : rows) {
    const TaskSpec& task = row.task();
    text += fmt::format("{},{},{},{},{},", csv_text(task.label), csv_text(task.sub_label),
                        csv_text(task.description), csv_text(task.env), task.threads);
    for (const Seconds time : {row.median(), row.mean(), row.p25(), row.p75(), row.iqr()}) {
      text += fmt::format("{:.9g},", time.count());
    }
    text += fmt::format("{},{},{},{},{},{}", row.size(), row.number_per_run(),
                        csv_rate(row.items_per_second()), csv_rate(row.bytes_per_second()),
                        to_string(row.stop_reason()), row.has_warnings());
    if (const std::optional<Allocations>& each = row.allocations()) {
      text += fmt::format(",{:.9g},{:.9g}\n", each->count, each->bytes);
    } else {
      text += has_allocations ? ",,\n" : "\n";
    }
  }
  return text;
}

RECFN_NAMESPACE_END
