#include "observers/timeline/trace_builder.hpp"

#include <recfn/site.hpp>

#include <algorithm>
#include <new>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "observers/timeline/scope_order.hpp"
#include "platform/process.hpp"
#include "platform/resident_memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {
namespace {

using std::chrono::nanoseconds;

Trace::Value owned_value(const Value& value) {
  switch (value.type()) {
    case ValueType::boolean:
      return value.as_bool();
    case ValueType::integer:
      return value.as_int();
    case ValueType::unsigned_integer:
      return value.as_uint();
    case ValueType::floating:
      return value.as_double();
    case ValueType::string:
      return std::string(value.as_string());
    case ValueType::list:
      break;
  }
  std::vector<std::int64_t> items;
  items.reserve(value.as_list().size());
  for (const std::int64_t item : value.as_list()) items.push_back(item);
  return items;
}

// Guards cannot be timed here, as other observers would see them. But a recorded scope is mostly
// its two clock reads, and bench/profiler shows the factor.
std::chrono::duration<double, std::nano> estimate_scope_cost(const platform::Clock& clock) {
  constexpr int reads = 64;
  constexpr double scope_in_reads = 2.5;
  std::uint64_t best = UINT64_MAX;
  for (int round = 0; round < 5; ++round) {
    const std::uint64_t first = clock.ticks();
    std::uint64_t last = first;
    for (int read = 0; read < reads; ++read) last = clock.ticks();
    best = std::min(best, last - first);
  }
  return std::chrono::duration<double, std::nano>(static_cast<double>(best) * clock.period() /
                                                  reads * scope_in_reads);
}

class TraceBuilder {
 public:
  TraceBuilder(const TimelineObserver& recording, Trace& trace, const platform::TickScale& scale)
      : recording_(recording),
        trace_(trace),
        scale_(scale),
        lost_anywhere_(trace.lost.scopes != 0) {}

  /// `sizes` are its threads' numbers of scopes and marks. Open scopes run up to `end`.
  void add_thread_log(ThreadLogCopy& copy, const std::vector<std::size_t>& sizes, nanoseconds end) {
    auto size = sizes.begin();
    open_until_ = end;
    reserve(*size);
    copy.for_each_event([&](const Event& event) {
      if (RECFN_DETAIL_LIKELY(event.type() == EventType::scope)) {
        add_scope(event);
      } else if (event.type() == EventType::thread_ended) {
        end_thread(serial_of(event), static_cast<std::uint32_t>(event.id), event.dynamic_name());
        reserve(*++size);
      } else {
        add_other(event);
      }
    });

    const ThreadIdentity& thread = copy.thread;
    char buffer[16];
    if (thread.serial != 0) end_thread(thread.serial, thread.id, present_name(thread, buffer));
    trace_.lost.scopes += copy.lost.scopes;
    trace_.lost.events += copy.lost.events;
    trace_.lost.arguments += copy.lost.arguments;
  }

  /// These were copied before the thread logs, whose logs have those that ended in between.
  void add_open_async_scopes(const PageBuffer& records) {
    std::unordered_set<std::uint64_t> open;
    for_each_record(records, [&](const Event& event) { open.insert(event.id); });
    for (const std::uint64_t id : async_ids_) open.erase(id);
    open_until_ = trace_.duration;
    for_each_record(records, [&](const Event& event) {
      if (open.count(event.id) != 0) add_other(event);
    });
  }

  void link_threads() {
    for (std::size_t i = 0; i < async_ids_.size(); ++i) {
      const auto thread = threads_.find(static_cast<std::uint32_t>(async_ids_[i] >> serial_shift));
      if (thread != threads_.end()) trace_.async_scopes[i].begin_thread = thread->second;
    }
    for (const auto& [context_id, task] : tasks_) {
      const auto submitter = submitters_.find(context_id);
      if (submitter == submitters_.end()) continue;
      trace_.flows.push_back(
          {submitter->second.thread, submitter->second.scope, task.thread, task.scope});
    }
  }

 private:
  struct ScopeIndex {
    std::uint32_t thread;
    std::uint32_t scope;
  };

  struct Mark {
    EventType type;
    std::uint64_t context_id;
    std::uint32_t next_scope;
  };

  static std::uint32_t serial_of(const Event& event) {
    return static_cast<std::uint32_t>(event.id >> serial_shift);
  }

  std::uint32_t this_thread() const { return static_cast<std::uint32_t>(trace_.threads.size()); }

  void reserve(std::size_t scopes) {
    scopes_.reserve(scopes);
    platform::prefer_huge_pages(scopes_.data(), scopes * sizeof(Trace::Scope));
  }

  // Both ends are converted, so that rounding never takes a child outside its parent.
  template <class Scope>
  void fill(Scope& scope, const Event& event) {
    scope.begin = scale_.since_origin(event.begin);
    const nanoseconds end = event.unfinished() ? open_until_ : scale_.since_origin(event.end);
    scope.duration = std::max(end - scope.begin, nanoseconds(0));
    scope.site = site_of(event);
    scope.arguments = arguments_of(event);
    scope.weight = event.weight;
    scope.unfinished = event.unfinished();
    scope.exception = event.ending == Ending::exception;
  }

  void add_scope(const Event& event) {
    Trace::Scope& scope = scopes_.emplace_back();
    fill(scope, event);
    scope.depth = event.depth;
    scope.children_lost = event.children_lost || lost_anywhere_;
    if (RECFN_DETAIL_LIKELY(!event.has_amounts())) return;
    std::vector<Trace::Amount> amounts =
        model::stored_amounts(event.amounts(static_cast<std::uint64_t>(scope.duration.count())));
    if (amounts.empty()) return;
    if (scope.arguments == Trace::none) {
      scope.arguments = static_cast<std::uint32_t>(trace_.arguments.size());
      trace_.arguments.emplace_back();
    }
    trace_.arguments[scope.arguments].amounts = std::move(amounts);
  }

  void add_other(const Event& event) {
    const nanoseconds time = scale_.since_origin(event.begin);
    if (event.type() == EventType::async) {
      Trace::AsyncScope& scope = trace_.async_scopes.emplace_back();
      fill(scope, event);
      if (!event.unfinished()) scope.end_thread = this_thread();
      async_ids_.push_back(event.id);
    } else if (event.type() == EventType::instant) {
      trace_.instants.push_back({time, site_of(event), this_thread(), arguments_of(event)});
    } else if (event.type() == EventType::counter) {
      trace_.counters.push_back(
          {time, site_of(event), this_thread(), RECFN_DETAIL_BIT_CAST(double, event.id)});
    } else {
      Trace::Scope& mark = scopes_.emplace_back();
      mark.begin = time;
      mark.depth = event.depth;
      mark.arguments = static_cast<std::uint32_t>(marks_.size());
      marks_.push_back({event.type(), event.id, 0});
    }
  }

  void end_thread(std::uint32_t serial, std::uint32_t id, std::string_view name) {
    // Open scopes come last, but in no order. The innermost would have ended first.
    auto open = scopes_.end();
    while (open != scopes_.begin() && open[-1].unfinished) --open;
    std::stable_sort(open, scopes_.end(), [](const Trace::Scope& a, const Trace::Scope& b) {
      return a.depth > b.depth;
    });

    std::vector<Mark> entered;
    const auto leave = [&](std::size_t next_scope) {
      const Mark task = entered.back();
      entered.pop_back();
      if (task.next_scope == next_scope) return;
      tasks_.push_back({task.context_id, {this_thread(), task.next_scope}});
    };
    order_by_begin(scopes_);
    link_parents(scopes_, [&](const Trace::Scope& place, std::uint32_t next_scope) {
      const Mark& mark = marks_[place.arguments];
      if (mark.type == EventType::context_entered) {
        entered.push_back({mark.type, mark.context_id, next_scope});
      } else if (mark.type == EventType::context_left) {
        if (!entered.empty() && entered.back().context_id == mark.context_id) leave(next_scope);
      } else if (place.parent != Trace::none) {
        submitters_[mark.context_id] = {this_thread(), place.parent};
      }
    });
    while (!entered.empty()) leave(scopes_.size());

    threads_[serial] = this_thread();
    trace_.threads.push_back({id, std::string(name), std::exchange(scopes_, {})});
    marks_.clear();
  }

  std::uint32_t site_of(const Event& event) {
    if (event.site >= sites_.size()) sites_.resize(event.site + 1, Trace::none);
    if (RECFN_DETAIL_LIKELY(event.name_size == 0)) {
      std::uint32_t& index = sites_[event.site];
      if (index == Trace::none) index = add_site(event.site, site_info(event.site).name);
      return index;
    }
    const auto [named, added] = dynamic_sites_[event.site].try_emplace(event.dynamic_name());
    if (added) named->second = add_site(event.site, event.dynamic_name());
    return named->second;
  }

  std::uint32_t add_site(std::uint32_t site_id, std::string_view name) {
    const SiteInfo& site = site_info(site_id);
    const budget::SiteHistory history = recording_.history_of(site_id);
    trace_.sites.push_back({std::string(name), std::string(site.category),
                            std::string(site.location.file), std::string(site.location.function),
                            site.location.line, history.throttled, history.muted,
                            site.named_by_function, std::string(site.signature)});
    return static_cast<std::uint32_t>(trace_.sites.size() - 1);
  }

  std::uint32_t arguments_of(const Event& event) {
    if (RECFN_DETAIL_LIKELY(event.input_count == 0 && event.output_count == 0)) return Trace::none;
    const Word* next = event.arguments();
    const auto read = [&](std::vector<Trace::Argument>& into, std::size_t count) {
      into.reserve(count);
      while (into.size() < count) {
        const Argument argument = read_argument(next);
        into.push_back({std::string(argument.key), owned_value(argument.value)});
      }
    };
    Trace::Arguments& arguments = trace_.arguments.emplace_back();
    read(arguments.inputs, event.input_count);
    read(arguments.outputs, event.output_count);
    return static_cast<std::uint32_t>(trace_.arguments.size() - 1);
  }

  const TimelineObserver& recording_;
  Trace& trace_;
  platform::TickScale scale_;
  /// Scopes were lost whose threads are not known.
  bool lost_anywhere_;
  nanoseconds open_until_{};

  // Of the thread that is being read.
  std::vector<Trace::Scope> scopes_;
  std::vector<Mark> marks_;

  std::vector<std::uint32_t> sites_;
  std::unordered_map<std::uint32_t, std::unordered_map<std::string_view, std::uint32_t>>
      dynamic_sites_;
  std::unordered_map<std::uint32_t, std::uint32_t> threads_;  // By serial.
  std::vector<std::uint64_t> async_ids_;
  std::unordered_map<std::uint64_t, ScopeIndex> submitters_;
  std::vector<std::pair<std::uint64_t, ScopeIndex>> tasks_;
};

// A first pass, so that each thread's scopes are allocated once and exactly.
struct Survey {
  std::vector<std::vector<std::size_t>> sizes{};
  std::int64_t greatest_age = 0;

  void add(ThreadLogCopy& copy, std::uint64_t now) {
    std::vector<std::size_t>& threads = sizes.emplace_back();
    std::size_t count = 0;
    std::int64_t age = greatest_age;
    copy.for_each_event([&](const Event& event) {
      const EventType type = event.type();
      if (type == EventType::thread_ended) return threads.push_back(std::exchange(count, 0));
      if (type == EventType::scope || type >= EventType::context_captured) ++count;
      age = std::max(age, ticks_between(event.begin, now));
    });
    threads.push_back(count);
    greatest_age = age;
  }
};

// A flight recorder's trace starts with its oldest event, and is timed backwards from now. So what
// the counter did weeks ago does not matter.
platform::ClockPoint start_of_ring(const TimelineObserver& recording, platform::ClockPoint now,
                                   std::int64_t age) {
  const platform::ClockPoint began = recording.began();
  const double time = static_cast<double>(age) * recording.clock().scale(began, now).period();
  if (time >= static_cast<double>((now.time - began.time).count())) return began;
  return {now.ticks - static_cast<std::uint64_t>(age),
          now.time - nanoseconds(static_cast<std::int64_t>(time))};
}

}  // namespace

TimelineSnapshot::TimelineSnapshot(const TimelineObserver& recording, ThreadLogCopy* held,
                                   std::uint64_t most_words)
    : recording_(recording), held_(held) {
  bool whole = true;
  recording.for_each_thread_log([&](const ThreadLog& thread_log) {
    whole = thread_log.pending_starts().copy_open(EventType::async, open_async_) && whole;
  });
  recording.for_each_thread_log([&](const ThreadLog& thread_log) {
    if (held != nullptr && held->thread_log == &thread_log && held->whole)
      return copies_.push_back(held);
    copies_.push_back(&fresh_.emplace_back());
    fresh_.back().read(thread_log, recording.clock(), ThreadLogCopy::Patience::some, most_words);
    whole = whole && fresh_.back().whole;
  });
  if (!whole) throw std::bad_alloc();
  now_ = recording.clock().point();
  wall_now_ = platform::wall_time();
  overhead_ = recording.overhead();
}

Trace TimelineSnapshot::to_trace() {
  const platform::Clock& clock = recording_.clock();
  const TimelineObserver::Settings& settings = recording_.settings();
  Survey survey;
  for (ThreadLogCopy* copy : copies_) survey.add(*copy, now_.ticks);
  for_each_record(open_async_, [&](const Event& event) {
    survey.greatest_age = std::max(survey.greatest_age, ticks_between(event.begin, now_.ticks));
  });
  const platform::ClockPoint origin = settings.ring_bytes == 0
                                          ? recording_.began()
                                          : start_of_ring(recording_, now_, survey.greatest_age);
  const platform::TickScale scale = clock.scale(origin, now_);

  Trace trace;
  trace.process_id = platform::process_id();
  trace.process_name = platform::process_name();
  trace.clock = clock.is_counter() ? Trace::Clock::cpu_counter : Trace::Clock::os;
  trace.origin = origin.time;
  trace.duration = scale.duration();
  if (settings.clock == nullptr) {
    trace.wall_origin = wall_now_ - trace.duration;
    trace.scope_cost = estimate_scope_cost(clock);
    // A ring has lost the scopes that most of it was spent on.
    if (settings.ring_bytes == 0) trace.overhead = overhead_;
  }
  trace.measures = recording_.measures();
  trace.min_duration = settings.min_duration;
  trace.parents_hidden = settings.sampling < 1;
  trace.lost = recording_.losses();

  TraceBuilder builder(recording_, trace, scale);
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    builder.add_thread_log(*copies_[i], survey.sizes[i],
                           copies_[i] == held_ ? scale.since_origin(held_->cut) : trace.duration);
  }
  builder.add_open_async_scopes(open_async_);
  builder.link_threads();
  return trace;
}

}  // namespace timeline
RECFN_NAMESPACE_END
