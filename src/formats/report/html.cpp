// The report: one file made of the page, style and script in report/, and its data as JSON.
#include "base/text.hpp"
#include "formats/json/json_records.hpp"
#include "formats/report/task_tree.hpp"
#include "formats/report/timeline_json.hpp"
#include "formats/timeline.hpp"
#include "formats/writers.hpp"
#include "report_files.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// More rows, or more nodes, would make the page slow to open. It says how many it left out.
constexpr std::size_t report_limit = 20000;

/// Writes the page up to a slot, and drops both from `page`.
void write_up_to(std::string_view slot, std::string_view& page, Output& out) {
  const std::size_t at = page.find(slot);
  out << page.substr(0, at);
  page.remove_prefix(at + slot.size());
}

/// `<` occurs in JSON only inside strings. Without it, no name can end the script element.
void write_inside_script(std::string_view json, Output& out) {
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos;) {
    out << json.substr(0, at) << "\\u003c";
    json.remove_prefix(at + 1);
  }
  out << json;
}

TableOptions report_listing() {
  TableOptions options;
  options.limit = report_limit;
  options.tree = true;
  return options;
}

/// `from_trace` holds the JSON members that a Summary cannot give, each followed by a comma.
void write_report(const Summary& summary, std::string_view title, std::string_view clock,
                  const std::vector<std::string>& remarks, std::string_view from_trace,
                  Output& out) {
  std::string json = "{\"title\":";
  base::append_json_string(json, title);
  json += ",\"clock\":";
  base::append_json_string(json, clock);
  json += ",\"notices\":[";
  for (const std::string& remark : remarks) {
    if (&remark != remarks.data()) json += ',';
    base::append_json_string(json, remark);
  }
  json += "],\"measures\":[";
  for (const model::MeasureInfo& info : model::measures_in(summary.rows)) {
    json += json.back() == '[' ? "{" : ",{";
    JsonRecords measure(json);
    measure.text("key", info.key);
    measure.text("selfKey", info.self_key);
    measure.text("title", info.title);
    measure.text("selfTitle", info.shows_self ? info.self_title : "");
    measure.text("unit", info.unit == model::Unit::time    ? "time"
                         : info.unit == model::Unit::count ? "count"
                                                           : "bytes");
    json += '}';
  }
  json.append("],").append(from_trace);
  json += summary_json_members(summary, report_listing(), true) + "}";

  std::string_view page = report_html;
  write_up_to("{{style}}", page, out);
  out << report_css;
  write_up_to("{{data}}", page, out);
  write_inside_script(json, out);
  write_up_to("{{script}}", page, out);
  out << report_js << page;
}

}  // namespace

void write_html(const Trace& trace, Output& out) {
  const Summary summary = summarize(trace);
  const report::RowIndex rows(trace, list_rows(summary, report_listing()));
  const std::string from_trace =
      "\"timeline\":" + report::timeline_json(trace, rows) +
      ",\n\"task_tree\":" + report::task_tree_json(trace, rows, report_limit) + ",\n";
  write_report(summary, trace.process_name, clock_name(trace.clock), notices(trace), from_trace,
               out);
}

void write_html(const Summary& summary, Output& out) {
  Trace losses;
  losses.lost = {summary.dropped, summary.dropped_events, summary.dropped_arguments};
  losses.min_duration = summary.min_duration;
  write_report(summary, "", "", notices(losses), "", out);
}

}  // namespace formats
RECFN_NAMESPACE_END
