// A report for programs.
#include <fmt/format.h>

#include <recfn/diff_export.hpp>

#include <cmath>

#include "base/text.hpp"
#include "compare/report.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

std::string json_string(std::string_view text) {
  std::string json;
  base::append_json_string(json, text);
  return json;
}

std::string json_number(double value, bool is_known = true) {
  if (!is_known || !std::isfinite(value)) return "null";
  std::string json;
  base::append_number(json, value);
  return json;
}

template <class Item, class ToJson>
std::string json_array(const std::vector<Item>& items, const ToJson& to_json) {
  std::string json;
  for (const Item& item : items) json.append(json.empty() ? "\n  " : ",\n  ").append(to_json(item));
  return "[" + json + "]";
}

std::string json_result(const Result& result) {
  const Finding& finding = result.finding;
  const auto ratio = [&](double log_ratio) {
    return json_number(std::exp(log_ratio), result.launches != 0 && std::isfinite(log_ratio));
  };
  std::string json = "{\"name\": " + json_string(result.name) +
                     ", \"verdict\": " + json_string(to_string(finding.verdict)) +
                     ", \"ratio\": {\"estimate\": " + ratio(finding.log_ratio.estimate) +
                     ", \"low\": " + ratio(finding.log_ratio.low) +
                     ", \"high\": " + ratio(finding.log_ratio.high) +
                     "}, \"launches\": " + std::to_string(result.launches);
  if (result.launches == 0) return json + "}";
  if (finding.overruled_median_log_ratio)
    json += ", \"median_ratio\": " + ratio(*finding.overruled_median_log_ratio);
  return json + ", \"old_seconds\": " + json_number(result.old_time.count()) +
         ", \"new_seconds\": " + json_number(result.new_time.count()) +
         ", \"clock\": " + json_string(result.clock == ClockKind::cpu ? "cpu" : "real") +
         ", \"method\": " +
         json_string(result.method == Method::side_by_side  ? "side_by_side"
                     : result.method == Method::short_turns ? "short_turns"
                                                            : "one_at_a_time") +
         "}";
}

std::string json_left_out(const LeftOut& one) {
  return "{\"name\": " + json_string(one.name) + ", \"reason\": " + json_string(one.reason) + "}";
}

}  // namespace

std::string json_of(const Report& report) {
  return "{\"version\": 1,\n \"margin\": " + fmt::format("{:.12g}", report.verdicts.margin) +
         ",\n \"confidence\": " +
         (report.reaches_confidence ? fmt::format("{:.12g}", report.verdicts.confidence) : "null") +
         ",\n \"layouts\": " + std::to_string(report.layouts) +
         ",\n \"results\": " + json_array(report.results, json_result) +
         ",\n \"only_in_old\": " + json_array(report.only_in_old, json_string) +
         ",\n \"only_in_new\": " + json_array(report.only_in_new, json_string) +
         ",\n \"skipped\": " + json_array(report.skipped, json_left_out) +
         ",\n \"errors\": " + json_array(report.errors, json_left_out) +
         ",\n \"notes\": " + json_array(report.notes, json_string) +
         (report.scopes ? ",\n \"scopes\": " + to_json(*report.scopes) : "") + "}\n";
}

}  // namespace comparing
RECFN_NAMESPACE_END
