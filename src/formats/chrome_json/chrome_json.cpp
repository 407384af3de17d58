// Chrome's trace event format, in the subset that Perfetto, catapult and speedscope agree on.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "base/text.hpp"
#include "formats/annotations.hpp"
#include "formats/timeline.hpp"
#include "formats/writers.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

constexpr std::size_t longest_microseconds = 24;

/// "000001002...999", and a spare byte so that any group can be copied as four.
constexpr auto digit_groups = [] {
  std::array<char, 3001> groups{};
  for (std::size_t i = 0; i < 1000; ++i) {
    groups[3 * i] = static_cast<char>('0' + i / 100);
    groups[3 * i + 1] = static_cast<char>('0' + i / 10 % 10);
    groups[3 * i + 2] = static_cast<char>('0' + i % 10);
  }
  return groups;
}();

/// Writes the last `digits` of a number below 1000, and may spoil the bytes after them.
char* put_group(char* at, std::uint64_t number, std::size_t digits = 3) {
  std::memcpy(at, &digit_groups[3 * number + 3 - digits], 4);
  return at + digits;
}

/// Writes nanoseconds as microseconds, `N.ddd`, with no floating point to round them.
char* put_microseconds(char* at, std::int64_t time) {
  const auto nanoseconds = static_cast<std::uint64_t>(time);
  const std::uint64_t micros = nanoseconds / 1000;
  if (micros < 1000) {
    at = put_group(at, micros, 1 + std::size_t{micros >= 10} + std::size_t{micros >= 100});
  } else {
    at = put_group(std::to_chars(at, at + 16, micros / 1000).ptr, micros % 1000);
  }
  *at = '.';
  return put_group(at + 1, nanoseconds % 1000);
}

char* put_text(char* at, std::string_view text) {
  std::memcpy(at, text.data(), text.size());
  return at + text.size();
}

/// In this format an arrow attaches by its time, and catapult would pick an instant of that time.
std::int64_t clear_of_arrows(std::int64_t time, const ThreadLayout& thread) {
  const auto time_of = [&](const ArrowEnd& end) { return thread.slice(end.scope).begin; };
  auto end = std::partition_point(thread.arrow_ends.begin(), thread.arrow_ends.end(),
                                  [&](const ArrowEnd& other) { return time_of(other) < time; });
  for (; end != thread.arrow_ends.end() && time_of(*end) <= time; ++end) time = time_of(*end) + 1;
  return time;
}

struct JsonValuePrinter {
  // JavaScript would round larger integers, so they become strings.
  static constexpr std::int64_t exact_limit = std::int64_t{1} << 53;

  std::string& out;

  void operator()(bool value) const { out += value ? "true" : "false"; }
  void operator()(double value) const { base::append_json_double(out, value); }
  void operator()(const std::string& value) const { base::append_json_string(out, value); }
  void operator()(std::int64_t value) const {
    integer(value, value >= -exact_limit && value <= exact_limit);
  }
  void operator()(std::uint64_t value) const {
    integer(value, value <= static_cast<std::uint64_t>(exact_limit));
  }
  void operator()(const std::vector<std::int64_t>& values) const {
    out += '[';
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i != 0) out += ',';
      (*this)(values[i]);
    }
    out += ']';
  }

  template <class Integer>
  void integer(Integer value, bool exact) const {
    if (!exact) out += '"';
    base::append_number(out, value);
    if (!exact) out += '"';
  }
};

class ChromeWriter {
 public:
  ChromeWriter(const Trace& trace, Output& out)
      : trace_(trace), timeline_(trace), annotations_(trace), out_(out) {
    for (std::size_t slot = 0; slot <= trace.sites.size(); ++slot) {
      const Trace::Site& site = model::site_at(trace, slot);
      std::string& fields = site_fields_.emplace_back(",\"name\":");
      base::append_json_string(fields, timeline_.site_names[slot]);
      if (site.category.empty()) continue;
      fields += ",\"cat\":";
      base::append_json_string(fields, site.category);
    }
    for (const ProcessLayout& process : timeline_.processes) {
      process_places_.push_back({process.pid, process.pid});
    }
    for (auto thread = timeline_.threads.rbegin(); thread != timeline_.threads.rend(); ++thread) {
      process_places_[thread->process].tid = thread->tid;
    }
  }

  void write() {
    write_head();
    for (std::size_t thread = 0; thread < trace_.threads.size(); ++thread) {
      write_slices(trace_.threads[thread].scopes, timeline_.threads[thread]);
      write_arrows(timeline_.threads[thread]);
    }
    write_async_scopes();
    write_instants();
    write_counters();
    write_tail();
  }

 private:
  struct Place {
    std::uint32_t pid;
    std::uint32_t tid;
  };

  void write_head() {
    // Readers tell the format by the first key.
    line_ = "{\"traceEvents\":[\n";
    for (std::size_t i = 0; i < process_places_.size(); ++i) {
      if (i != 0) line_ += ",\n";
      append_metadata("process_name", process_places_[i], "name", timeline_.processes[i].name);
    }
    std::string labels;
    for (const std::string& notice : notices(trace_)) {
      labels += (labels.empty() ? "" : ", ") + notice;
    }
    if (!trace_.measures.empty())
      labels.append(labels.empty() ? "" : ", ") += model::measures_label;
    for (const model::MeasureInfo& info : model::all_measures) {
      if (model::includes(trace_.measures, info.measure)) labels.append(" ") += info.key;
    }
    if (!labels.empty()) {
      line_ += ",\n";
      append_metadata("process_labels", process_places_.front(), "labels", labels);
    }
    for (const ThreadLayout& thread : timeline_.threads) {
      line_ += ",\n";
      append_metadata("thread_name", place_of(thread), "name", thread.name);
    }
    out_ << line_;
  }

  void write_tail() {
    line_ = "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"clock\":";
    base::append_json_string(line_, clock_name(trace_.clock));
    line_ += ",\"reason\":";
    base::append_json_string(line_, trace_.reason);
    const auto field = [&](std::string_view key, auto value) {
      line_ += ',';
      base::append_json_string(line_, key);
      line_ += ':';
      JsonValuePrinter{line_}(value);
    };
    field("monotonic_origin_ns", model::checked_time(trace_.origin));
    field("unix_origin_ns", static_cast<std::int64_t>(trace_.wall_origin.count()));
    field("duration_ns", model::checked_time(trace_.duration));
    field("scope_cost_ns", trace_.scope_cost.count());
    field("parents_hidden", trace_.parents_hidden);
    field("scopes", static_cast<std::uint64_t>(trace_.size()));
    field("dropped", trace_.lost.scopes);
    field("dropped_events", trace_.lost.events);
    field("dropped_arguments", trace_.lost.arguments);
    out_ << line_ << "}}\n";
  }

  void write_slices(const std::vector<Trace::Scope>& scopes, const ThreadLayout& layout) {
    start_event('X', place_of(layout));
    const std::string start = line_ + ",\"ts\":";
    for (std::size_t position = 0; position < scopes.size(); ++position) {
      const std::uint32_t index = layout.scope_at(position);
      const Trace::Scope& scope = scopes[index];
      const Slice slice = layout.slice(index);
      const std::string& site = fields_of(scope.site);
      constexpr std::string_view duration_key = ",\"dur\":";

      char* at = out_.reserve(start.size() + 2 * longest_microseconds + duration_key.size() +
                              site.size() + 1);
      at = put_microseconds(put_text(at, start), slice.begin);
      at = put_microseconds(put_text(at, duration_key), slice.end - slice.begin);
      at = put_text(at, site);
      if (RECFN_DETAIL_LIKELY(annotations_.is_plain(scope, slice.stretched))) {
        *at++ = '}';
        out_.commit(at);
      } else {
        out_.commit(at);
        line_.clear();
        end_event(annotations_.of(scope, slice.stretched));
      }
    }
  }

  void write_arrows(const ThreadLayout& layout) {
    for (const ArrowEnd& end : layout.arrow_ends) {
      start_event(end.arrives ? 'f' : 's', place_of(layout));
      append_time(layout.slice(end.scope).begin);
      line_ += ",\"name\":\"task\",\"cat\":\"flow\"";
      append_id(end.flow);
      if (end.arrives) line_ += ",\"bp\":\"e\"";
      end_event({});
    }
  }

  void write_async_scopes() {
    for (std::size_t index = 0; index < trace_.async_scopes.size(); ++index) {
      const Trace::AsyncScope& scope = trace_.async_scopes[index];
      const auto edge = [&](char phase, std::uint32_t thread, std::int64_t time) {
        start_event(phase, place_of(timeline_.threads[model::thread_slot(trace_, thread)]));
        append_time(time);
        line_ += fields_of(scope.site);
        // catapult ignores async events that have no category.
        if (model::site_at(trace_, scope.site).category.empty()) line_ += ",\"cat\":\"async\"";
        append_id(index);
      };
      const std::int64_t begin = model::checked_time(scope.begin);
      edge('b', scope.begin_thread, begin);
      end_event(annotations_.of(scope));
      edge('e', scope.end_thread, begin + model::checked_time(scope.duration));
      end_event({});
    }
  }

  void write_instants() {
    for (const Trace::Instant& instant : trace_.instants) {
      const ThreadLayout& thread = timeline_.threads[model::thread_slot(trace_, instant.thread)];
      start_event('i', place_of(thread));
      append_time(clear_of_arrows(model::checked_time(instant.time), thread));
      line_ += fields_of(instant.site);
      line_ += ",\"s\":\"t\"";
      end_event(annotations_.of(instant));
    }
  }

  void write_counters() {
    for (const Trace::Counter& counter : trace_.counters) {
      start_event('C', process_places_[timeline_.process_of(counter.thread)]);
      append_time(model::checked_time(counter.time));
      // With no category, which would split the series in catapult.
      line_ += ",\"name\":";
      base::append_json_string(line_, timeline_.site_names[model::site_slot(trace_, counter.site)]);
      line_ += ",\"args\":{\"value\":";
      base::append_json_double(line_, counter.value);
      out_ << line_ << "}}";
    }
  }

  const std::string& fields_of(std::uint32_t site) const {
    return site_fields_[model::site_slot(trace_, site)];
  }

  Place place_of(const ThreadLayout& thread) const {
    return {timeline_.processes[thread.process].pid, thread.tid};
  }

  void append_opening(char phase, Place place) {
    line_ += "{\"ph\":\"";
    line_ += phase;
    line_ += "\",\"pid\":";
    base::append_number(line_, place.pid);
    line_ += ",\"tid\":";
    base::append_number(line_, place.tid);
  }

  void append_metadata(const char* name, Place place, const char* key, std::string_view value) {
    append_opening('M', place);
    line_ += std::string(",\"name\":\"") + name + "\",\"args\":{\"" + key + "\":";
    base::append_json_string(line_, value);
    line_ += "}}";
  }

  void start_event(char phase, Place place) {
    line_ = ",\n";
    append_opening(phase, place);
  }

  void append_time(std::int64_t time) {
    char digits[longest_microseconds];
    line_ += ",\"ts\":";
    line_.append(digits, put_microseconds(digits, time));
  }

  /// Ids are global in this format.
  void append_id(std::size_t index) {
    char digits[16];
    const std::uint64_t id = std::uint64_t{timeline_.run} << 32 | index;
    line_ += ",\"id\":\"0x";
    line_.append(digits, std::to_chars(digits, digits + sizeof digits, id, 16).ptr);
    line_ += '"';
  }

  void end_event(const std::vector<Annotations::Entry>& entries) {
    for (const Annotations::Entry& entry : entries) {
      line_ += &entry == entries.data() ? ",\"args\":{" : ",";
      base::append_json_string(line_, entry.key);
      line_ += ':';
      std::visit(JsonValuePrinter{line_}, *entry.value);
    }
    out_ << line_ << (entries.empty() ? "}" : "}}");
  }

  const Trace& trace_;
  const Timeline timeline_;
  Annotations annotations_;
  Output& out_;
  std::vector<std::string> site_fields_;  // by model::site_slot
  /// For events of a whole process: its first thread, which exists anyway.
  std::vector<Place> process_places_;
  std::string line_;
};

}  // namespace

void write_chrome_json(const Trace& trace, Output& out) { ChromeWriter(trace, out).write(); }

}  // namespace formats
RECFN_NAMESPACE_END
