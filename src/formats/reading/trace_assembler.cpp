#include "formats/reading/trace_assembler.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "formats/reading/readers.hpp"
#include "model/checked.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using std::chrono::nanoseconds;

constexpr std::size_t map_entry_bytes = 80;

template <class Id>
bool read_whole_number(std::string_view text, Id& id) {
  const char* end = text.data() + text.size();
  Id number = 0;
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return false;
  id = number;
  return true;
}

/// Tools that rewrite JSON may spell the id 7 as 7.0.
std::string_view without_zero_fraction(std::string_view id) {
  const std::size_t point = id.find_first_not_of("0123456789");
  const bool is_whole = point != 0 && point != id.npos && id.substr(point) == ".0";
  return is_whole ? id.substr(0, point) : id;
}

/// Takes recfn's own remarks, which Annotations puts last, out of a scope's values. Returns the
/// true duration, or -1.
template <class Scope>
std::int64_t take_remarks(TraceAssembler::Values& values, Scope& scope) {
  std::int64_t true_duration = -1;
  for (; !values.empty(); values.pop_back()) {
    const auto& [key, value] = values.back();
    const auto* flag = std::get_if<bool>(&value);
    const auto* whole = std::get_if<std::int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    if (flag && key == "unfinished") {
      scope.unfinished = scope.unfinished || *flag;
    } else if (flag && key == "exception") {
      scope.exception = *flag;
    } else if (whole && key == "true_duration_ns") {
      true_duration = model::checked_time(nanoseconds(*whole));
    } else if (whole && key == "sample_weight") {
      scope.weight = static_cast<float>(*whole);
    } else if (real && key == "sample_weight" && *real > 0 && *real < 1e38) {
      scope.weight = static_cast<float>(*real);
    } else {
      break;
    }
  }
  return true_duration;
}

/// The same for the measures, which come after those. A key that an input has too ends in "#2".
std::vector<Trace::Amount> take_amounts(TraceAssembler::Values& values,
                                        const std::vector<Measure>& measures) {
  model::Amounts amounts;
  for (auto measure = measures.rbegin(); measure != measures.rend() && !values.empty(); ++measure) {
    const std::string_view key = values.back().key;
    const auto* whole = std::get_if<std::int64_t>(&values.back().value);
    if (whole == nullptr || *whole < 0 ||
        key.substr(0, key.find('#')) != model::all_measures[static_cast<std::size_t>(*measure)].key)
      break;
    amounts.of(*measure) = static_cast<std::uint64_t>(*whole);
    values.pop_back();
  }
  return model::stored_amounts(amounts);
}

std::vector<Measure> measures_listed_in(std::string_view label) {
  const std::string keys = std::string(label) + ' ';
  std::vector<Measure> measures;
  for (const model::MeasureInfo& info : model::all_measures) {
    if (keys.find(std::string(" ") + info.key + ' ') != std::string::npos)
      measures.push_back(info.measure);
  }
  return measures;
}

}  // namespace

std::uint32_t TraceAssembler::process(std::string_view id) {
  id = without_zero_fraction(id);
  if (const auto known = processes_.find(id); known != processes_.end()) return known->second;
  memory_.spend(map_entry_bytes + 2 * id.size());
  const auto index = static_cast<std::uint32_t>(trace_.processes.size());
  Trace::Process& added = memory_.append(trace_.processes);
  if (!read_whole_number(id, added.id)) added.name = id;
  return processes_[std::string(id)] = index;
}

std::uint32_t TraceAssembler::thread(std::uint32_t process, std::string_view id) {
  id = without_zero_fraction(id);
  key_.assign(reinterpret_cast<const char*>(&process), sizeof process).append(id);
  const auto [entry, is_new] =
      threads_.try_emplace(key_, static_cast<std::uint32_t>(trace_.threads.size()));
  if (is_new) {
    memory_.spend(map_entry_bytes + 2 * id.size());
    Trace::Thread& added = memory_.append(trace_.threads);
    added.process = process;
    if (!read_whole_number(id, added.id)) added.name = id;
  }
  return entry->second;
}

std::uint32_t TraceAssembler::site(std::string_view name, std::string_view category,
                                   std::string_view file, std::string_view function,
                                   std::uint32_t line) {
  // Most sites have only a name, and a short key is quicker to find.
  const auto add_part = [&](std::string_view part) {
    const auto size = static_cast<std::uint32_t>(part.size());
    key_.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
  };
  key_.clear();
  add_part(name);
  if (!category.empty() || !file.empty()) add_part(category);
  if (!file.empty()) {
    add_part(file);
    add_part(function);
    key_ += std::to_string(line);
  }
  const auto [entry, is_new] =
      sites_.try_emplace(key_, static_cast<std::uint32_t>(trace_.sites.size()));
  if (is_new) {
    memory_.spend(map_entry_bytes + 2 * key_.size());
    memory_.append(trace_.sites, {std::string(name), std::string(category), std::string(file),
                                  std::string(function), line});
  }
  return entry->second;
}

std::uint32_t TraceAssembler::keep(Values& values) {
  if (values.empty()) return Trace::none;
  for (const auto& [key, value] : values) {
    memory_.spend(sizeof(Trace::Argument) + key.size());
    if (const auto* text = std::get_if<std::string>(&value)) memory_.spend(text->size());
    if (const auto* list = std::get_if<std::vector<std::int64_t>>(&value)) {
      memory_.spend(list->size(), sizeof(std::int64_t));
    }
  }
  memory_.append(trace_.arguments)
      .inputs.assign(std::make_move_iterator(values.begin()),
                     std::make_move_iterator(values.end()));
  values.clear();
  return static_cast<std::uint32_t>(trace_.arguments.size() - 1);
}

void TraceAssembler::set_name(std::string& name, std::string_view text) {
  memory_.spend(text.size());
  name = text;
}

void TraceAssembler::add_labels(std::string_view labels) {
  memory_.spend(labels.size());
  while (!labels.empty()) {
    const std::string_view label = labels.substr(0, labels.find(", "));
    labels.remove_prefix(std::min(labels.size(), label.size() + 2));
    const auto counts = [&](std::string_view start, std::uint64_t& total) {
      std::uint64_t count = 0;
      const bool found = label.substr(0, start.size()) == start &&
                         read_whole_number(label.substr(start.size()), count);
      total += count;
      return found;
    };
    constexpr std::string_view shorter = "left out: scopes shorter than ";
    if (label == "timed by the CPU counter") {
      trace_.clock = Trace::Clock::cpu_counter;
    } else if (label == "sampled by call: parents may be missing") {
      trace_.parents_hidden = true;
    } else if (label.substr(0, model::measures_label.size()) == model::measures_label) {
      trace_.measures = measures_listed_in(label);
    } else if (std::int64_t time = 0;
               label.size() > shorter.size() + 3 && label.substr(0, shorter.size()) == shorter &&
               label.substr(label.size() - 3) == " ns" &&
               read_whole_number(label.substr(shorter.size(), label.size() - shorter.size() - 3),
                                 time)) {
      trace_.min_duration = nanoseconds(time);
    } else if (label != "timed by the OS clock" &&
               !counts("scopes dropped: ", trace_.lost.scopes) &&
               !counts("open scopes left out: ", trace_.lost.scopes) &&
               !counts("other events dropped: ", trace_.lost.events) &&
               !counts("arguments dropped: ", trace_.lost.arguments)) {
      add_reason(trace_, label);
    }
  }
}

void TraceAssembler::add_scope(std::uint32_t thread, std::uint32_t site, std::int64_t begin,
                               std::int64_t duration, Values& values) {
  Trace::Scope& scope = memory_.append(trace_.threads[thread].scopes,
                                       {nanoseconds(begin), nanoseconds(duration), site});
  note_time(begin);
  if (duration > 0) note_time(begin + duration);
  if (values.empty()) return;
  std::vector<Trace::Amount> amounts = take_amounts(values, trace_.measures);
  if (const std::int64_t true_duration = take_remarks(values, scope); true_duration >= 0) {
    scope.parent = static_cast<std::uint32_t>(true_durations_.size());
    memory_.append(true_durations_, true_duration);
  }
  scope.arguments = keep(values);
  if (amounts.empty()) return;
  if (scope.arguments == Trace::none) {
    scope.arguments = static_cast<std::uint32_t>(trace_.arguments.size());
    memory_.append(trace_.arguments);
  }
  memory_.spend(amounts.size(), sizeof(Trace::Amount));
  trace_.arguments[scope.arguments].amounts = std::move(amounts);
}

void TraceAssembler::add_edge(const Edge& edge) {
  note_time(edge.time);
  memory_.append(edges_, edge).key = edge.thread;
}

void TraceAssembler::add_async_edge(const Edge& edge) {
  note_time(edge.time);
  memory_.append(async_edges_, edge);
}

void TraceAssembler::add_instant(std::uint32_t thread, std::uint32_t site, std::int64_t time,
                                 Values& values) {
  note_time(time);
  memory_.append(trace_.instants, {nanoseconds(time), site, thread, keep(values)});
}

void TraceAssembler::add_counter(std::uint32_t thread, std::uint32_t site, std::int64_t time,
                                 double value) {
  note_time(time);
  memory_.append(trace_.counters, {nanoseconds(time), site, thread, value});
}

/// Calls `add` for each begin, in order, with its scope and the threads of its two edges.
template <class AddScope>
void TraceAssembler::pair_edges(std::vector<Edge>& edges, const AddScope& add) {
  std::stable_sort(edges.begin(), edges.end(), [](const Edge& a, const Edge& b) {
    return std::tie(a.key, a.time) < std::tie(b.key, b.time);
  });
  std::vector<std::uint32_t> ends(edges.size(), Trace::none);
  std::vector<std::uint32_t> open;
  for (std::uint32_t i = 0; i < edges.size(); ++i) {
    if (i != 0 && edges[i].key != edges[i - 1].key) open.clear();
    if (edges[i].site != Trace::none) {
      open.push_back(i);
    } else if (open.empty()) {
      ++trace_.lost.scopes;
    } else {
      ends[open.back()] = i;
      open.pop_back();
    }
  }
  for (std::uint32_t i = 0; i < edges.size(); ++i) {
    const Edge& begin = edges[i];
    if (begin.site == Trace::none) continue;
    const Edge* end = ends[i] == Trace::none ? nullptr : &edges[ends[i]];
    Trace::Scope scope{nanoseconds(begin.time),
                       nanoseconds((end ? end->time : latest_) - begin.time), begin.site};
    scope.unfinished = end == nullptr;
    scope.arguments = begin.arguments;
    if (begin.arguments != Trace::none) {
      const std::int64_t true_duration =
          take_remarks(trace_.arguments[begin.arguments].inputs, scope);
      if (true_duration >= 0) {
        scope.parent = static_cast<std::uint32_t>(true_durations_.size());
        memory_.append(true_durations_, true_duration);
      }
      if (trace_.arguments[begin.arguments].inputs.empty()) scope.arguments = Trace::none;
    }
    if (end && end->arguments != Trace::none) {
      Values outputs = std::exchange(trace_.arguments[end->arguments].inputs, {});
      if (scope.arguments == Trace::none) scope.arguments = end->arguments;
      trace_.arguments[scope.arguments].outputs = std::move(outputs);
    }
    add(scope, begin.thread, end ? end->thread : Trace::none);
  }
  edges = std::vector<Edge>();
}

void TraceAssembler::finish_thread(std::vector<Trace::Scope>& scopes, nanoseconds zero) {
  for (Trace::Scope& scope : scopes) {
    if (scope.duration.count() < 0) {
      scope.duration = nanoseconds(latest_) - scope.begin;
      scope.unfinished = true;
    }
    scope.begin -= zero;
  }
  sort_scopes(scopes);
  std::vector<std::pair<std::size_t, nanoseconds>> stretched;
  for (std::size_t i = 0; i < scopes.size() && !true_durations_.empty(); ++i) {
    if (scopes[i].parent != Trace::none)
      stretched.emplace_back(i, true_durations_[scopes[i].parent]);
  }
  nest_scopes(scopes);
  for (const auto& [index, duration] : stretched) scopes[index].duration = duration;
}

Trace TraceAssembler::finish(bool from_first_event) {
  if (earliest_ > latest_) earliest_ = latest_ = 0;
  pair_edges(edges_, [&](const Trace::Scope& scope, std::uint32_t thread, std::uint32_t) {
    memory_.append(trace_.threads[thread].scopes, scope);
  });
  const nanoseconds zero(from_first_event ? earliest_ : std::min<std::int64_t>(earliest_, 0));
  pair_edges(async_edges_, [&](const Trace::Scope& scope, std::uint32_t from, std::uint32_t to) {
    memory_.append(trace_.async_scopes,
                   {scope.begin - zero, scope.duration, scope.site, from, to, scope.arguments,
                    scope.weight, scope.unfinished, scope.exception});
  });
  std::stable_sort(
      trace_.async_scopes.begin(), trace_.async_scopes.end(),
      [](const Trace::AsyncScope& a, const Trace::AsyncScope& b) { return a.begin < b.begin; });
  for (Trace::Thread& each : trace_.threads) finish_thread(each.scopes, zero);
  for (Trace::Instant& instant : trace_.instants) instant.time -= zero;
  for (Trace::Counter& counter : trace_.counters) counter.time -= zero;
  for (FlowPoint& point : flow_points_) point.time -= zero;
  link_flows(flow_points_, trace_, memory_);

  if (from_first_event) trace_.origin = zero;
  if (trace_.duration.count() <= 0) trace_.duration = nanoseconds(latest_) - zero;
  if (!trace_.processes.empty()) {
    trace_.process_id = trace_.processes.front().id;
    trace_.process_name = trace_.processes.front().name;
  }
  if (trace_.processes.size() == 1) trace_.processes.clear();
  return std::move(trace_);
}

}  // namespace formats
RECFN_NAMESPACE_END
