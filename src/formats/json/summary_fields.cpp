#include "formats/json/summary_fields.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/json/json_records.hpp"
#include "formats/reading/refusal.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// A member that is absent or null has its default.
class TypedMembers {
 public:
  explicit TypedMembers(const JsonScalars& members) : members_(members) {}

  bool has(const char* key) const {
    const auto member = members_.find(key);
    return member != members_.end() && member->second.index() != 0;
  }
  void require(std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      if (!has(key)) throw DamagedSummary(std::string(key) + " is missing");
    }
  }

  std::string text(const char* key) const { return get<std::string>(key, "a string"); }
  bool flag(const char* key) const { return get<bool>(key, "true or false"); }
  std::uint64_t count(const char* key, std::uint64_t most = ~std::uint64_t{0}) const {
    const auto value = get<std::uint64_t>(key, "a whole number, 0 or more");
    if (value > most) throw DamagedSummary(std::string(key) + " is too large");
    return value;
  }
  std::chrono::nanoseconds time(const char* key) const {
    return std::chrono::nanoseconds(count(key, std::numeric_limits<std::int64_t>::max()));
  }
  double share(const char* key, double otherwise) const {
    if (!has(key)) return otherwise;
    const double* value = std::get_if<double>(&members_.find(key)->second);
    return value != nullptr && *value >= 0
               ? *value
               : static_cast<double>(get<std::uint64_t>(key, "a number, 0 or more"));
  }

  template <class RowOrNode>
  RowOrNode common_fields() const {
    require({"name", "calls", "total_ns"});
    RowOrNode item;
    item.name = text("name");
    item.thread = text("thread");
    item.inputs = text("inputs");
    item.estimated = flag("estimated");
    item.calls = count("calls");
    item.total = time("total_ns");
    if (has("self_ns")) item.self = time("self_ns");
    item.function = text("function");
    item.file = text("file");
    item.line = static_cast<std::uint32_t>(count("line", 0xFFFFFFFF));
    for (const model::MeasureInfo& info : model::all_measures) {
      if (!has(info.key)) continue;
      item.measures.push_back({info.measure, count(info.key)});
      if (has(info.self_key)) item.measures.back().self = count(info.self_key);
    }
    return item;
  }

 private:
  template <class T>
  T get(const char* key, const char* kind) const {
    if (!has(key)) return {};
    const T* value = std::get_if<T>(&members_.find(key)->second);
    if (value == nullptr) throw DamagedSummary(std::string(key) + " must be " + kind);
    return *value;
  }

  const JsonScalars& members_;
};

// Release 1.0 saved three quantiles. Each call is put at the next of them, so they come out again.
Histogram histogram_of_quantiles(const ScopeStats& row, const TypedMembers& members) {
  members.require({"p50_ns", "p90_ns", "p99_ns"});
  Histogram histogram;
  double placed = 0;
  const auto place_up_to = [&](double percent, std::chrono::nanoseconds time) {
    const auto value = static_cast<std::uint64_t>(model::checked_time(time));
    std::uint32_t bucket = Histogram::bucket_of(value);
    // These were a bucket's middle, cut to the range of the calls.
    if (time == row.max && Histogram::middle_of(bucket) < value) {
      ++bucket;
    } else if (time == row.min && time != row.max && Histogram::middle_of(bucket) > value) {
      --bucket;
    }
    const double rank = std::ceil(percent * static_cast<double>(row.calls) / 100);
    histogram.add(std::chrono::nanoseconds(Histogram::lowest_in(bucket)), rank - placed);
    placed = rank;
  };
  place_up_to(50, members.time("p50_ns"));
  place_up_to(90, members.time("p90_ns"));
  place_up_to(99, members.time("p99_ns"));
  place_up_to(100, row.max);
  return histogram;
}

}  // namespace

ScopeStats row_from(const JsonScalars& members, Histogram histogram) {
  const TypedMembers typed(members);
  auto row = typed.common_fields<ScopeStats>();
  typed.require({"sum_ns", "min_ns", "max_ns", "samples"});
  row.category = typed.text("category");
  row.short_name = typed.text("short_name");
  row.async = typed.flag("async");
  row.overflow = typed.flag("overflow");
  row.muted = typed.flag("muted");
  row.samples = typed.count("samples");
  row.unfinished = typed.count("unfinished");
  row.sampling_rate = typed.share("sampling_rate", 1);
  row.error = typed.share("error", 0);
  row.sum = typed.time("sum_ns");
  row.min = typed.time("min_ns");
  row.max = typed.time("max_ns");
  row.histogram =
      histogram.buckets().empty() ? histogram_of_quantiles(row, typed) : std::move(histogram);
  return row;
}

CallNode node_from(const JsonScalars& members, std::size_t index) {
  const TypedMembers typed(members);
  auto node = typed.common_fields<CallNode>();
  if (typed.count("id") != index) throw DamagedSummary("id must be the node's place in the tree");
  if (!typed.has("parent")) return node;
  if (typed.count("parent") >= index) throw DamagedSummary("parent must be an earlier node");
  node.parent = static_cast<std::uint32_t>(typed.count("parent"));
  return node;
}

void take_summary_facts(const JsonScalars& members, Summary& summary) {
  const TypedMembers typed(members);
  if (typed.count("version") > summary_json_version) {
    throw Refusal(
        std::errc::bad_message,
        "a summary of version " + std::to_string(typed.count("version")) + " needs a later recfn");
  }
  typed.require({"duration_ns"});
  summary.process = typed.text("process");
  summary.duration = typed.time("duration_ns");
  summary.overhead = typed.time("overhead_ns");
  summary.min_duration = typed.time("min_duration_ns");
  summary.dropped = typed.count("dropped");
  summary.dropped_from_tree = typed.count("dropped_from_tree");
  summary.dropped_events = typed.count("dropped_events");
  summary.dropped_arguments = typed.count("dropped_arguments");
}

}  // namespace formats
RECFN_NAMESPACE_END
