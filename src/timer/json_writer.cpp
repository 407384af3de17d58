// Writes the stored form of measurements.
#include <recfn/timer/files.hpp>

#include <utility>

#include <nlohmann/json.hpp>

#include "timer/json.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

nlohmann::ordered_json write_measurement(const Measurement& measurement) {
  const TaskSpec& task = measurement.task();
  nlohmann::ordered_json json;
  json["label"] = task.label;
  json["sub_label"] = task.sub_label;
  json["description"] = task.description;
  json["env"] = task.env;
  json["threads"] = task.threads;
  json["items"] = task.items;
  json["bytes"] = task.bytes;
  json["stop_reason"] = std::string(to_string(measurement.stop_reason()));
  json["optimized"] = measurement.optimized();
  json["number_per_run"] = measurement.number_per_run();
  if (const std::optional<Allocations>& allocations = measurement.allocations()) {
    json["allocations"] = allocations->count;
    json["allocated_bytes"] = allocations->bytes;
  }
  nlohmann::ordered_json& times = json["block_times"];
  for (const Seconds time : measurement.block_times()) times.push_back(time.count());
  return json;
}

}  // namespace
}  // namespace timing

std::string to_json(const Compare& compare) {
  // One measurement a line keeps a stored baseline small, and its differences readable.
  std::string text = "{\"format\":\"" + std::string(timing::format_name) +
                     "\",\"version\":" + std::to_string(timing::format_version) +
                     ",\"measurements\":[";
  const char* separator = "\n";
  for (const Measurement& measurement : compare.measurements()) {
    text += std::exchange(separator, ",\n");
    text += timing::write_measurement(measurement)
                .dump(-1, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

RECFN_NAMESPACE_END
