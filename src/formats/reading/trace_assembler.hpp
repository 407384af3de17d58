// Makes a Trace of a viewer's events, which come in any order and name their threads and sites.
#pragma once

#include <recfn/trace.hpp>

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/reading/nesting.hpp"
#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Times are on the file's clock. They and the durations lie within model::longest_time of 0.
class TraceAssembler {
 public:
  using Values = std::vector<Trace::Argument>;

  /// The begin or the end of a scope.
  struct Edge {
    /// Edges are paired only with those of the same key.
    std::uint64_t key = 0;
    std::int64_t time = 0;
    std::uint32_t thread = Trace::none;
    /// Trace::none for an end.
    std::uint32_t site = Trace::none;
    std::uint32_t arguments = Trace::none;
  };

  explicit TraceAssembler(MemoryAllowance& memory) : memory_(memory) {}

  /// For the fields that describe the whole recording, and for names.
  Trace& trace() { return trace_; }

  /// These give an index, and add an entry if there is none. An id that is no number is a name.
  std::uint32_t process(std::string_view id);
  std::uint32_t thread(std::uint32_t process, std::string_view id);
  std::uint32_t site(std::string_view name, std::string_view category, std::string_view file = {},
                     std::string_view function = {}, std::uint32_t line = 0);

  /// Moves the values into the trace, and gives their index or Trace::none.
  std::uint32_t keep(Values& values);
  void set_name(std::string& name, std::string_view text);
  /// Takes the reason and the losses from the notices that recfn puts on a process.
  void add_labels(std::string_view labels);

  /// A negative duration means that the scope did not end.
  void add_scope(std::uint32_t thread, std::uint32_t site, std::int64_t begin,
                 std::int64_t duration, Values& values);
  void add_edge(const Edge& edge);
  void add_async_edge(const Edge& edge);
  void add_flow_point(const FlowPoint& point) { memory_.append(flow_points_, point); }
  void add_instant(std::uint32_t thread, std::uint32_t site, std::int64_t time, Values& values);
  void add_counter(std::uint32_t thread, std::uint32_t site, std::int64_t time, double value);

  /// With `from_first_event`, `origin` is the time of the first event, and times count from it.
  Trace finish(bool from_first_event);

 private:
  void note_time(std::int64_t time) {
    earliest_ = std::min(earliest_, time);
    latest_ = std::max(latest_, time);
  }
  template <class AddScope>
  void pair_edges(std::vector<Edge>& edges, const AddScope& add);
  void finish_thread(std::vector<Trace::Scope>& scopes, std::chrono::nanoseconds zero);

  MemoryAllowance& memory_;
  Trace trace_;
  std::map<std::string, std::uint32_t, std::less<>> processes_;
  std::unordered_map<std::string, std::uint32_t> threads_;
  std::unordered_map<std::string, std::uint32_t> sites_;
  std::string key_;
  std::vector<Edge> edges_;
  std::vector<Edge> async_edges_;
  std::vector<FlowPoint> flow_points_;
  /// Of scopes that were drawn longer than they were. Until it is nested, `parent` is an index
  /// here.
  std::vector<std::int64_t> true_durations_;
  std::int64_t earliest_ = INT64_MAX;
  std::int64_t latest_ = INT64_MIN;
};

}  // namespace formats
RECFN_NAMESPACE_END
