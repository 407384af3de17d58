// The fields of a row and of a tree's node, listed once for CSV, JSON and the HTML report.
#pragma once

#include <recfn/export.hpp>

#include <optional>
#include <string>

#include "formats/listing.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// A format's way of writing each type of field.
class RecordWriter {
 public:
  virtual void text(const char* key, const std::string& value) = 0;
  virtual void flag(const char* key, bool value) = 0;
  virtual void count(const char* key, std::optional<std::uint64_t> value) = 0;
  virtual void time(const char* key, std::optional<std::chrono::nanoseconds> value) = 0;
  virtual void share(const char* key, double value) = 0;

  void row(const ScopeStats& stats) {
    text("name", stats.name);
    text("category", stats.category);
    text("thread", stats.thread);
    text("inputs", stats.inputs);
    count("calls", stats.calls);
    time("total_ns", stats.total);
    time("self_ns", stats.self);
    time("sum_ns", stats.sum);
    time("mean_ns", stats.mean());
    time("min_ns", stats.min);
    time("p50_ns", stats.quantile(0.5));
    time("p90_ns", stats.quantile(0.9));
    time("p99_ns", stats.quantile(0.99));
    time("max_ns", stats.max);
    count("samples", stats.samples);
    count("unfinished", stats.unfinished);
    share("sampling_rate", stats.sampling_rate);
    flag("estimated", stats.estimated);
    flag("async", stats.async);
    flag("overflow", stats.overflow);
    place(stats);
  }

  /// What only an estimate has.
  void accuracy(const ScopeStats& stats) {
    share("error", stats.error);
    flag("muted", stats.muted);
  }

  /// The totals of these measures, and then their self amounts.
  void measures(const std::vector<model::MeasureInfo>& columns,
                const std::vector<MeasureStats>& measured) {
    for (const bool self : {false, true}) {
      for (const model::MeasureInfo& info : columns)
        count(self ? info.self_key : info.key, model::amount_in(measured, info.measure, self));
    }
  }

  void node(const TreeLine& line, std::size_t id) {
    text("name", line.node->name);
    text("thread", line.node->thread);
    text("inputs", line.node->inputs);
    count("id", id);
    count("parent", line.depth == 0 ? std::nullopt : std::optional<std::uint64_t>(line.parent));
    count("depth", line.depth);
    count("calls", line.node->calls);
    time("total_ns", line.node->total);
    time("self_ns", line.node->self);
    flag("estimated", line.node->estimated);
    place(*line.node);
  }

 protected:
  ~RecordWriter() = default;

 private:
  template <class RowOrNode>
  void place(const RowOrNode& item) {
    text("function", item.function);
    text("file", item.file);
    count("line", item.file.empty() ? std::nullopt : std::optional<std::uint64_t>(item.line));
  }
};

/// The members of `to_json`'s object, without its braces. With `histograms`, each row also has its
/// distribution, as pairs of a bin's least value and its count.
std::string summary_json_members(const Summary& summary, const TableOptions& options,
                                 bool histograms);

}  // namespace formats
RECFN_NAMESPACE_END
