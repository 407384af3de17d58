// Puts several traces on one timeline.
#include <recfn/load.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "formats/reading/readers.hpp"
#include "model/checked.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using std::chrono::nanoseconds;

nanoseconds capped_sum(nanoseconds a, nanoseconds b) {
  return nanoseconds(
      std::min(model::checked_time(a) + model::checked_time(b), model::longest_time));
}

/// Sets the merged trace's origins, and returns how long after them each trace's own origin lies.
std::vector<nanoseconds> align_origins(const std::vector<Trace>& traces, Trace& merged) {
  // The wall clock less the monotonic one is when the machine booted. Traces that agree on it share
  // a monotonic clock, which is the more exact of the two.
  constexpr std::int64_t same_boot = 1'000'000;
  std::set<std::int64_t> boots;
  std::optional<std::int64_t> first_boot;
  std::optional<std::int64_t> earliest;
  std::vector<std::optional<std::int64_t>> starts;
  for (const Trace& trace : traces) {
    std::int64_t start = model::checked_time(trace.origin);
    const std::int64_t wall = model::checked_time(trace.wall_origin);
    if (start == 0 && wall == 0) {
      starts.emplace_back();
      continue;
    }
    if (wall != 0) {
      auto boot = boots.lower_bound(wall - start - same_boot);
      if (boot == boots.end() || *boot > wall - start + same_boot) {
        boot = boots.insert(wall - start).first;
      }
      first_boot = first_boot.value_or(*boot);
      start += *boot - *first_boot;
    }
    starts.emplace_back(start);
    earliest = std::min(earliest.value_or(start), start);
  }
  const std::int64_t zero = earliest.value_or(0);
  merged.origin = nanoseconds(std::max<std::int64_t>(zero, 0));
  if (first_boot) merged.wall_origin = nanoseconds(zero + *first_boot);
  std::vector<nanoseconds> delays;
  delays.reserve(starts.size());
  for (const auto& start : starts) delays.emplace_back(start.value_or(zero) - zero);
  return delays;
}

/// A trace without scopes, such as that of a shell which only started the job, has no say.
std::vector<Measure> common_measures(const std::vector<Trace>& traces) {
  std::vector<Measure> common;
  for (const model::MeasureInfo& info : model::all_measures) {
    bool any = false;
    bool all = true;
    for (const Trace& trace : traces) {
      const bool has_it = model::includes(trace.measures, info.measure);
      any = any || has_it;
      all = all && (has_it || trace.size() == trace.async_scopes.size());
    }
    if (any && all) common.push_back(info.measure);
  }
  return common;
}

class TraceMerger {
 public:
  explicit TraceMerger(Trace& merged) : merged_(merged) {}

  void add(Trace trace, nanoseconds delay) {
    add_totals(trace, delay);
    add_sites(trace);
    const auto first_process = static_cast<std::uint32_t>(merged_.processes.size());
    const auto first_thread = static_cast<std::uint32_t>(merged_.threads.size());
    const auto first_arguments = static_cast<std::uint32_t>(merged_.arguments.size());
    if (trace.processes.empty()) trace.processes.push_back({trace.process_id, trace.process_name});

    const auto moved = [](std::uint32_t index, std::size_t count, std::uint32_t first) {
      return index < count ? first + index : Trace::none;
    };
    const auto place = [&](nanoseconds& time, std::uint32_t& site) {
      time = capped_sum(time, delay);
      site = site < site_indices_.size() ? site_indices_[site] : Trace::none;
    };
    const auto move_arguments = [&](std::uint32_t& index) {
      index = moved(index, trace.arguments.size(), first_arguments);
    };
    // An event belongs to a process only through its thread, so one that has none is given one.
    const std::size_t threads = trace.threads.size();
    const auto move_thread = [&](std::uint32_t& index) {
      if (index >= threads && trace.threads.size() == threads) {
        trace.threads.push_back({0, model::unknown_name});
      }
      index = first_thread + static_cast<std::uint32_t>(std::min<std::size_t>(index, threads));
    };

    for (Trace::AsyncScope& scope : trace.async_scopes) {
      place(scope.begin, scope.site);
      move_arguments(scope.arguments);
      move_thread(scope.begin_thread);
      move_thread(scope.end_thread);
    }
    for (Trace::Instant& instant : trace.instants) {
      place(instant.time, instant.site);
      move_arguments(instant.arguments);
      move_thread(instant.thread);
    }
    for (Trace::Counter& counter : trace.counters) {
      place(counter.time, counter.site);
      move_thread(counter.thread);
    }
    for (Trace::Flow& flow : trace.flows) {
      flow.from_thread = moved(flow.from_thread, threads, first_thread);
      flow.to_thread = moved(flow.to_thread, threads, first_thread);
    }
    for (Trace::Thread& thread : trace.threads) {
      thread.process = first_process + model::process_of(trace, thread);
      for (Trace::Scope& scope : thread.scopes) {
        place(scope.begin, scope.site);
        move_arguments(scope.arguments);
      }
    }
    append(merged_.processes, trace.processes);
    append(merged_.arguments, trace.arguments);
    append(merged_.threads, trace.threads);
    append(merged_.async_scopes, trace.async_scopes);
    append(merged_.flows, trace.flows);
    append(merged_.instants, trace.instants);
    append(merged_.counters, trace.counters);
  }

 private:
  template <class Item>
  static void append(std::vector<Item>& all, std::vector<Item>& more) {
    all.insert(all.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
  }

  void add_totals(const Trace& trace, nanoseconds delay) {
    if (!trace.reason.empty() && reasons_.insert(trace.reason).second) {
      add_reason(merged_, trace.reason);
    }
    if (trace.clock != merged_.clock) merged_.clock = Trace::Clock::os;
    merged_.duration = std::max(merged_.duration, capped_sum(delay, trace.duration));
    merged_.overhead = capped_sum(merged_.overhead, trace.overhead);
    merged_.min_duration = std::max(merged_.min_duration, trace.min_duration);
    merged_.parents_hidden = merged_.parents_hidden || trace.parents_hidden;
    merged_.lost.scopes += trace.lost.scopes;
    merged_.lost.events += trace.lost.events;
    merged_.lost.arguments += trace.lost.arguments;
    if (trace.scope_cost.count() > 0 && trace.size() != 0) {
      const auto scopes = static_cast<double>(trace.size());
      costed_scopes_ += scopes;
      merged_.scope_cost += (trace.scope_cost - merged_.scope_cost) * (scopes / costed_scopes_);
    }
  }

  void add_sites(Trace& trace) {
    site_indices_.clear();
    for (Trace::Site& site : trace.sites) {
      const auto [known, is_new] =
          sites_.try_emplace({site.name, site.category, site.file, site.function, site.signature,
                              site.line, site.throttled, site.muted, site.named_by_function},
                             static_cast<std::uint32_t>(merged_.sites.size()));
      if (is_new) merged_.sites.push_back(std::move(site));
      site_indices_.push_back(known->second);
    }
  }

  using SiteKey = std::tuple<std::string, std::string, std::string, std::string, std::string,
                             std::uint32_t, bool, bool, bool>;

  Trace& merged_;
  std::map<SiteKey, std::uint32_t> sites_;
  /// For each site of the trace being added, its index in the merged one.
  std::vector<std::uint32_t> site_indices_;
  std::set<std::string> reasons_;
  double costed_scopes_ = 0;
};

}  // namespace
}  // namespace formats

Trace merge(std::vector<Trace> traces) {
  if (traces.empty()) return {};
  if (traces.size() == 1) return std::move(traces.front());
  Trace merged;
  merged.process_id = traces.front().process_id;
  merged.process_name = traces.front().process_name;
  merged.clock = traces.front().clock;
  merged.measures = formats::common_measures(traces);
  const std::vector<std::chrono::nanoseconds> delays = formats::align_origins(traces, merged);
  formats::TraceMerger merger(merged);
  for (std::size_t i = 0; i < traces.size(); ++i) merger.add(std::move(traces[i]), delays[i]);
  return merged;
}

RECFN_NAMESPACE_END
