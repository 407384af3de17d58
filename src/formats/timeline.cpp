// Lays out a Trace for viewers. Times move only where they must, and only forwards.
#include "formats/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_set>

#include "model/checked.hpp"
#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using model::checked_time;

bool fits_viewers(std::uint64_t id) { return id != 0 && id < (std::uint64_t{1} << 31); }

/// Places one thread's slices in the order of their begins.
class Nester {
 public:
  Nester(const std::vector<Trace::Scope>& scopes, ThreadLayout& layout)
      : scopes_(scopes), layout_(layout) {
    layout.scopes = scopes.data();
    layout.size = scopes.size();
    layout.shifts.resize(scopes.size() / ThreadLayout::page_size + 1);
    const auto earlier = [](const Trace::Scope& a, const Trace::Scope& b) {
      return checked_time(a.begin) < checked_time(b.begin);
    };
    if (std::is_sorted(scopes.begin(), scopes.end(), earlier)) return;
    layout.order.resize(scopes.size());
    std::iota(layout.order.begin(), layout.order.end(), 0U);
    std::stable_sort(
        layout.order.begin(), layout.order.end(),
        [&](std::uint32_t a, std::uint32_t b) { return earlier(scopes[a], scopes[b]); });
  }

  /// The scope to be placed next, or Trace::none.
  std::uint32_t next() const {
    return position_ < scopes_.size() ? layout_.scope_at(position_) : Trace::none;
  }

  bool has_placed(std::uint32_t scope) const {
    const auto rank = [&](std::uint32_t i) { return std::pair(checked_time(scopes_[i].begin), i); };
    return next() == Trace::none || rank(scope) < rank(next());
  }

  /// Places the next scope, later than the time `after`.
  void place_next(std::int64_t after) {
    const std::uint32_t index = layout_.scope_at(position_++);
    const Trace::Scope& scope = scopes_[index];
    const std::int64_t begin = checked_time(scope.begin);
    // The parent settles ties. Past that, whatever is still running must hold this slice.
    while (!open_.empty() && open_.back().scope != scope.parent && open_.back().end <= begin) {
      close_innermost();
    }
    last_edge_ = std::max(begin, std::max(last_edge_, after) + 1);
    if (last_edge_ != begin) shift_of(index).begin = last_edge_ - begin;
    Open& opened = open_.emplace_back();
    opened.scope = index;
    opened.reach = opened.end = begin + checked_time(scope.duration);
    if (position_ == scopes_.size()) {
      while (!open_.empty()) close_innermost();
    }
  }

 private:
  struct Open {
    std::uint32_t scope;
    std::int64_t end;
    /// The latest true end of this scope and its descendants.
    std::int64_t reach;
  };

  void close_innermost() {
    const auto [scope, end, reach] = open_.back();
    open_.pop_back();
    last_edge_ = std::max(end, last_edge_ + 1);
    if (last_edge_ != end) {
      shift_of(scope).end = last_edge_ - end;
      shift_of(scope).stretched = reach > end;
    }
    if (!open_.empty()) open_.back().reach = std::max(open_.back().reach, reach);
  }

  RECFN_DETAIL_NOINLINE Slice& shift_of(std::uint32_t scope) {
    auto& page = layout_.shifts[scope / ThreadLayout::page_size];
    if (page == nullptr) page = std::make_unique<std::array<Slice, ThreadLayout::page_size>>();
    return (*page)[scope % ThreadLayout::page_size];
  }

  const std::vector<Trace::Scope>& scopes_;
  ThreadLayout& layout_;
  std::vector<Open> open_;
  std::size_t position_ = 0;
  std::int64_t last_edge_ = -1;
};

/// Places all threads' slices. Breaking a tie moves an arrow's source, and the arrow's target must
/// then move too; so a thread that reaches a target waits until its source has been placed.
class Placer {
 public:
  Placer(const Trace& trace, std::vector<ThreadLayout>& layouts)
      : trace_(trace), layouts_(layouts) {
    progress_.reserve(trace.threads.size());
    for (std::size_t i = 0; i < trace.threads.size(); ++i) {
      progress_.push_back({Nester(trace.threads[i].scopes, layouts[i])});
    }
    gather_arrows();
  }

  void place_all() {
    for (std::uint32_t thread = 0; thread < progress_.size(); ++thread) {
      push_goal(thread, Trace::none);
      while (!goals_.empty()) pursue(goals_.back());
    }
    for (ThreadLayout& layout : layouts_) {
      std::stable_sort(layout.arrow_ends.begin(), layout.arrow_ends.end(),
                       [&](const ArrowEnd& a, const ArrowEnd& b) {
                         return layout.slice(a.scope).begin < layout.slice(b.scope).begin;
                       });
    }
  }

 private:
  struct Progress {
    Nester nester;
    /// The flows that end on this thread, with the next to be reached last.
    std::vector<std::uint32_t> arriving{};
    /// The latest source among the arrows that have arrived.
    std::int64_t after = -1;
    bool has_goal = false;
  };

  /// To place a thread's slices up to and including `scope`, or all of them.
  struct Goal {
    std::uint32_t thread;
    std::uint32_t scope;
  };

  /// -1 if there is no such scope.
  std::int64_t true_begin(std::uint32_t thread, std::uint32_t scope) const {
    if (thread >= trace_.threads.size() || scope >= trace_.threads[thread].scopes.size()) return -1;
    return checked_time(trace_.threads[thread].scopes[scope].begin);
  }

  void gather_arrows() {
    for (std::uint32_t i = 0; i < trace_.flows.size(); ++i) {
      const Trace::Flow& flow = trace_.flows[i];
      const std::int64_t from = true_begin(flow.from_thread, flow.from_scope);
      if (from >= 0 && from <= true_begin(flow.to_thread, flow.to_scope)) {
        progress_[flow.to_thread].arriving.push_back(i);
      }
    }
    const auto rank = [&](std::uint32_t i) {
      const Trace::Flow& flow = trace_.flows[i];
      return std::make_tuple(true_begin(flow.to_thread, flow.to_scope), flow.to_scope, i);
    };
    for (Progress& progress : progress_) {
      std::sort(progress.arriving.begin(), progress.arriving.end(),
                [&](std::uint32_t a, std::uint32_t b) { return rank(a) > rank(b); });
    }
  }

  void push_goal(std::uint32_t thread, std::uint32_t scope) {
    goals_.push_back({thread, scope});
    progress_[thread].has_goal = true;
  }

  /// Reaches the goal and pops it, or pushes one that must be reached first.
  void pursue(const Goal goal) {
    Progress& progress = progress_[goal.thread];
    for (std::uint32_t next = 0; (next = progress.nester.next()) != Trace::none;) {
      while (!progress.arriving.empty()) {
        const std::uint32_t index = progress.arriving.back();
        const Trace::Flow& flow = trace_.flows[index];
        if (flow.to_scope != next) break;
        if (progress_[flow.from_thread].nester.has_placed(flow.from_scope)) {
          const std::int64_t source = layouts_[flow.from_thread].slice(flow.from_scope).begin;
          progress.after = std::max(progress.after, source);
          layouts_[flow.from_thread].arrow_ends.push_back({flow.from_scope, index, false});
          layouts_[flow.to_thread].arrow_ends.push_back({flow.to_scope, index, true});
        } else if (!progress_[flow.from_thread].has_goal) {
          push_goal(flow.from_thread, flow.from_scope);
          return;
        }  // Otherwise the arrow closes a cycle, which no real run has; it is left out.
        progress.arriving.pop_back();
      }
      progress.nester.place_next(progress.after);
      if (next == goal.scope) break;
    }
    progress.has_goal = false;
    goals_.pop_back();
  }

  const Trace& trace_;
  std::vector<ThreadLayout>& layouts_;
  std::vector<Progress> progress_;
  std::vector<Goal> goals_;
};

std::uint32_t run_id(const Trace& trace) {
  std::uint64_t mixed = 0;
  for (const std::int64_t part : {std::int64_t{trace.process_id}, checked_time(trace.origin),
                                  checked_time(trace.wall_origin)}) {
    mixed = (mixed ^ static_cast<std::uint64_t>(part)) * 0x9E3779B97F4A7C15;
    mixed ^= mixed >> 29;
  }
  return std::max(static_cast<std::uint32_t>(mixed >> 33), 1U);
}

bool needs_unknown_thread(const Trace& trace) {
  const std::size_t known = trace.threads.size();
  return std::any_of(trace.instants.begin(), trace.instants.end(),
                     [&](const Trace::Instant& instant) { return instant.thread >= known; }) ||
         std::any_of(trace.async_scopes.begin(), trace.async_scopes.end(),
                     [&](const Trace::AsyncScope& scope) {
                       return scope.begin_thread >= known || scope.end_thread >= known;
                     });
}

std::vector<ProcessLayout> name_processes(const Trace& trace) {
  const auto shown = [](const std::string& name) { return name.empty() ? "process" : name; };
  if (trace.processes.empty()) {
    return {{fits_viewers(trace.process_id) ? trace.process_id : 1, shown(trace.process_name)}};
  }
  std::vector<ProcessLayout> layouts;
  layouts.reserve(trace.processes.size());
  std::unordered_set<std::uint32_t> taken;
  for (const Trace::Process& process : trace.processes) {
    const bool keeps_id = fits_viewers(process.id) && taken.insert(process.id).second;
    layouts.push_back({keeps_id ? process.id : 0, shown(process.name)});
    if (!keeps_id && process.id != 0) {
      layouts.back().name += " (pid " + std::to_string(process.id) + ")";
    }
  }
  // Far above any id that Linux gives, and apart from the spare ids of threads.
  std::uint32_t spare = 2'000'000'000;
  for (ProcessLayout& layout : layouts) {
    if (layout.pid != 0) continue;
    while (taken.count(spare) != 0) ++spare;
    layout.pid = spare++;
  }
  return layouts;
}

void name_threads(const Trace& trace, std::vector<ThreadLayout>& layouts) {
  std::unordered_set<std::uint64_t> taken;
  for (std::size_t i = 0; i < trace.threads.size(); ++i) {
    const Trace::Thread& thread = trace.threads[i];
    layouts[i].name = thread.name.empty() ? "thread " + std::to_string(thread.id) : thread.name;
    layouts[i].process = model::process_of(trace, thread);
    if (fits_viewers(thread.id) && taken.insert(thread.id).second) {
      layouts[i].tid = static_cast<std::uint32_t>(thread.id);
    }
  }
  // A viewer would draw two threads of one id as one. These are far above any id that Linux gives.
  std::uint32_t spare = 1'000'000'000;
  for (ThreadLayout& layout : layouts) {
    if (layout.name.empty()) layout.name = model::unknown_name;
    if (layout.tid != 0) continue;
    while (taken.count(spare) != 0) ++spare;
    layout.tid = spare++;
  }
}

}  // namespace

Timeline::Timeline(const Trace& trace)
    : run(run_id(trace)),
      processes(name_processes(trace)),
      site_names(model::distinct_names(trace)),
      threads(trace.threads.size() + (needs_unknown_thread(trace) ? 1 : 0)) {
  name_threads(trace, threads);
  Placer(trace, threads).place_all();
}

std::vector<std::string> notices(const Trace& trace) {
  std::vector<std::string> lines;
  if (!trace.reason.empty()) lines.push_back(trace.reason);
  const auto note_loss = [&](std::uint64_t count, const char* what) {
    if (count != 0) lines.push_back(what + std::to_string(count));
  };
  note_loss(trace.lost.scopes, "scopes dropped: ");
  note_loss(trace.lost.events, "other events dropped: ");
  note_loss(trace.lost.arguments, "arguments dropped: ");
  if (trace.parents_hidden) lines.emplace_back("sampled by call: parents may be missing");
  if (trace.min_duration.count() > 0) {
    lines.push_back("left out: scopes shorter than " + std::to_string(trace.min_duration.count()) +
                    " ns");
  }
  const auto is_throttled = [](const Trace::Site& site) { return site.throttled; };
  note_loss(static_cast<std::uint64_t>(
                std::count_if(trace.sites.begin(), trace.sites.end(), is_throttled)),
            "sites throttled by the overhead budget: ");
  return lines;
}

const char* clock_name(Trace::Clock clock) {
  return clock == Trace::Clock::cpu_counter ? "CPU counter" : "OS clock";
}

}  // namespace formats
RECFN_NAMESPACE_END
