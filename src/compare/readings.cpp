#include "compare/readings.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "formats/chrome_json/json_stream.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

// An element of "benchmarks": a repetition, or an aggregate of them.
struct ReportedRun {
  double number(const std::string& key, double otherwise = 0) const {
    const auto found = numbers.find(key);
    return found == numbers.end() ? otherwise : found->second;
  }
  std::string text(const std::string& key) const {
    const auto found = texts.find(key);
    return found == texts.end() ? "" : found->second;
  }
  Seconds time(const std::string& key) const {
    const std::string unit = text("time_unit");
    return Seconds(number(key) * (unit == "s"    ? 1
                                  : unit == "ms" ? 1e-3
                                  : unit == "us" ? 1e-6
                                                 : 1e-9));
  }

  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;
};

// NOLINTBEGIN(readability-identifier-naming): RapidJSON gives these names.
// The first of two equal keys counts: users' counters come last, and may have any name.
struct RunCollector : recfn_rapidjson::BaseReaderHandler<recfn_rapidjson::UTF8<>, RunCollector> {
  bool StartObject() {
    if (++depth == 3 && in_runs) runs.emplace_back();
    return depth < 16;
  }
  bool StartArray() { return ++depth < 16; }
  bool EndObject(unsigned) { return --depth >= 0; }
  bool EndArray(unsigned) { return --depth >= 0; }
  bool Key(const char* text, unsigned size, bool) {
    key.assign(text, size);
    if (depth == 1) in_runs = key == "benchmarks";
    return true;
  }
  bool String(const char* text, unsigned size, bool) {
    if (depth == 2 && key == "library_version") library_version.assign(text, size);
    if (is_in_run()) runs.back().texts.emplace(key, std::string(text, size));
    return true;
  }
  bool Double(double value) {
    if (is_in_run()) runs.back().numbers.emplace(key, value);
    return true;
  }
  bool Uint(unsigned value) { return Double(value); }
  bool Uint64(std::uint64_t value) { return Double(static_cast<double>(value)); }

  bool is_in_run() const { return in_runs && depth == 3 && !runs.empty(); }

  int depth = 0;
  bool in_runs = false;
  std::string key;
  std::string library_version;
  std::vector<ReportedRun> runs;
};
// NOLINTEND(readability-identifier-naming)

// Google Benchmark escapes only five of them, and has no others outside strings.
std::string with_controls_escaped(std::string_view json) {
  std::string escaped;
  for (const char byte : json) {
    if (static_cast<unsigned char>(byte) >= ' ' || byte == '\n' || byte == '\r' || byte == '\t') {
      escaped += byte;
    } else {
      escaped += fmt::format("\\u{:04x}", static_cast<int>(byte));
    }
  }
  return escaped;
}

Reading reading_of(const std::vector<const ReportedRun*>& runs) {
  Reading reading{runs.front()->text("run_name")};
  const bool only_aggregates = runs.front()->text("run_type") == "aggregate";
  double count = 0;
  for (const ReportedRun* run : runs) {
    if (run->texts.count("error_message") != 0) {
      reading.skipped = run->text("error_message");
      reading.is_error = true;
    } else if (run->texts.count("skip_message") != 0 && !reading.is_error) {
      reading.skipped = run->text("skip_message");
    }
    if (run->text("aggregate_name") != (only_aggregates ? "mean" : "")) continue;
    ++count;
    reading.real_time += (run->time("real_time") - reading.real_time) / count;
    reading.cpu_time += (run->time("cpu_time") - reading.cpu_time) / count;
    reading.iterations = only_aggregates ? 0 : run->number("iterations");
    reading.threads = run->number("threads", 1);
  }
  return reading;
}

}  // namespace

std::optional<std::vector<Reading>> parse_readings(std::string_view json) {
  if (json.empty()) return std::vector<Reading>();
  const std::string text = with_controls_escaped(json);
  recfn_rapidjson::StringStream stream(text.c_str());
  RunCollector collector;
  if (!formats::JsonParser().Parse<recfn_rapidjson::kParseNanAndInfFlag>(stream, collector))
    return std::nullopt;

  // Two benchmarks may have the same name, but not the same place.
  std::map<std::pair<double, double>, std::vector<const ReportedRun*>> by_place;
  for (const ReportedRun& run : collector.runs) {
    const std::string aggregate = run.text("aggregate_name");
    if (!aggregate.empty() && aggregate != "mean") continue;
    by_place[{run.number("family_index"), run.number("per_family_instance_index")}].push_back(&run);
  }
  std::vector<Reading> readings;
  readings.reserve(by_place.size());
  for (const auto& place : by_place) {
    readings.push_back(reading_of(place.second));
    readings.back().library_version = collector.library_version;
  }
  return readings;
}

}  // namespace comparing
RECFN_NAMESPACE_END
