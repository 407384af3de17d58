// What each of Chrome's events becomes in a Trace.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "formats/chrome_json/chrome_events.hpp"
#include "formats/reading/readers.hpp"
#include "formats/reading/trace_assembler.hpp"
#include "formats/timeline.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using std::chrono::nanoseconds;

/// Microseconds as the nearest nanoseconds, if they are a number within model::longest_time of 0.
std::optional<std::int64_t> read_microseconds(std::string_view text) {
  const auto has_digit = [&](std::size_t i) {
    return i < text.size() && text[i] >= '0' && text[i] <= '9';
  };
  std::uint64_t time = 0;
  std::size_t at = 0;
  for (; at < 16 && has_digit(at); ++at) time = time * 10 + static_cast<unsigned>(text[at] - '0');
  const bool has_digits = at != 0;
  if (at < text.size() && text[at] == '.') ++at;
  for (int place = 0; place < 3; ++place) {
    time = time * 10 + (has_digit(at) ? static_cast<unsigned>(text[at++] - '0') : 0);
  }
  if (has_digit(at) && text[at] >= '5') ++time;
  while (has_digit(at)) ++at;
  if (has_digits && at == text.size() && (at <= 16 || text.find('.') <= 16)) {
    if (time > model::longest_time) return std::nullopt;
    return static_cast<std::int64_t>(time);
  }
  double real = 0;  // It has a sign or an exponent.
  if (!read_real(text, real) || !(std::abs(real) * 1000 < 0x1p61)) return std::nullopt;
  return std::llround(real * 1000);
}

std::optional<double> counter_reading(const Trace::Value& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*large);
  const auto* text = std::get_if<std::string>(&value);
  if (double real = 0; text && read_real(*text, real)) return real;
  return std::nullopt;
}

class ChromeReader final : public ChromeEventSink {
 public:
  explicit ChromeReader(MemoryAllowance& memory) : assembler_(memory) {}

  void on_event(ChromeEvent& event) override {
    const char phase = event[Field::ph].size() == 1 ? event[Field::ph][0] : '\0';
    has_items_ = true;
    has_phases_ = has_phases_ || phase != '\0';
    if (phase == 'M') return add_metadata(event);
    const std::optional<std::int64_t> time = read_microseconds(event[Field::ts]);
    if (time && add_timed(phase, *time, event)) return;
    // A scope whose begin is unreadable is counted at its end.
    ++(phase == 'X' ? unread_.scopes : unread_.events);
  }

  void on_property(std::string_view key, std::string_view text) override {
    std::int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    const std::int64_t time = model::checked_time(nanoseconds(number));
    const auto count = static_cast<std::uint64_t>(std::max<std::int64_t>(number, 0));
    // PyTorch's and Clang's names for the time 0 of their events.
    if (key == "baseTimeNanoseconds") epoch_ = time;
    if (key == "beginningOfTime") epoch_ = read_microseconds(text).value_or(0);

    if (key == "monotonic_origin_ns") origin_ = time;
    if (key == "unix_origin_ns") stated_.wall_origin = nanoseconds(number);
    if (key == "duration_ns") stated_.duration = nanoseconds(time);
    if (key == "reason") assembler_.set_name(stated_.reason, text);
    if (key == "dropped") stated_.lost.scopes = count;
    if (key == "dropped_events") stated_.lost.events = count;
    if (key == "dropped_arguments") stated_.lost.arguments = count;
    if (key == "clock" && text == clock_name(Trace::Clock::cpu_counter)) {
      stated_.clock = Trace::Clock::cpu_counter;
    }
    if (double cost = 0; key == "scope_cost_ns" && read_real(text, cost)) {
      stated_.scope_cost = std::chrono::duration<double, std::nano>(cost);
    }
  }

  Trace finish(JsonEnding ending) {
    if (has_items_ && !has_phases_) {
      throw Refusal(std::errc::invalid_argument, "it is JSON, but none of its items has a \"ph\"");
    }
    Trace& described = assembler_.trace();
    const bool is_crash_dump = described.reason.rfind("crash: ", 0) == 0;
    if (origin_) {
      described.origin = nanoseconds(*origin_);
      described.wall_origin = stated_.wall_origin;
      described.duration = stated_.duration;
      described.scope_cost = stated_.scope_cost;
      described.clock = stated_.clock;
      if (ending == JsonEnding::whole) {
        described.reason = stated_.reason;
        described.lost = stated_.lost;
      }
    } else if (!is_crash_dump) {
      described.reason.clear();  // Other producers' labels, such as "CPU", are no reasons.
    }
    Trace trace = assembler_.finish(!origin_ && !is_crash_dump);
    if (!origin_ && epoch_ > 0) trace.wall_origin = nanoseconds(epoch_) + trace.origin;
    // No machine has been up for 31 years, so such times count from 1970.
    constexpr nanoseconds longest_uptime(1'000'000'000'000'000'000);
    if (!origin_ && epoch_ == 0 && trace.origin > longest_uptime) {
      trace.wall_origin = std::exchange(trace.origin, nanoseconds(0));
    }
    trace.origin = std::max(trace.origin, nanoseconds(0));
    trace.lost.scopes += unread_.scopes + (ending == JsonEnding::cut_in_event ? 1 : 0);
    trace.lost.events += unread_.events;
    if (ending != JsonEnding::whole) add_reason(trace, cut_off_reason);
    return trace;
  }

 private:
  using Field = ChromeEvent::Field;
  using Role = FlowPoint::Role;

  std::uint32_t thread_of(const ChromeEvent& event) {
    if (thread_ == Trace::none || event[Field::tid] != tid_ || event[Field::pid] != pid_) {
      pid_ = event[Field::pid];
      tid_ = event[Field::tid];
      thread_ = assembler_.thread(assembler_.process(pid_), tid_);
    }
    return thread_;
  }

  std::uint32_t site_of(const ChromeEvent& event) {
    return assembler_.site(event[Field::name], event[Field::cat]);
  }

  /// A hash of 64 bits stands in for the fields, which saves keeping them.
  static std::uint64_t key_of(const ChromeEvent& event, std::initializer_list<Field> fields) {
    std::uint64_t key = 0;
    for (const Field field : fields) {
      key = (key ^ key >> 32) * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(event[field]);
    }
    return key;
  }

  bool add_timed(char phase, std::int64_t time, ChromeEvent& event) {
    switch (phase) {
      case 'X': {
        const auto duration = event[Field::dur].empty() ? std::optional<std::int64_t>(-1)
                                                        : read_microseconds(event[Field::dur]);
        if (!duration) return false;
        assembler_.add_scope(thread_of(event), site_of(event), time, *duration, event.args);
        add_bound_flow(time, event);
        return true;
      }
      case 'B':
      case 'E':
        assembler_.add_edge(edge_of(phase == 'B', time, event));
        if (phase == 'B') add_bound_flow(time, event);
        return true;
      case 'b':
      case 'e':
      case 'S':
      case 'F':
        add_async_edge(phase == 'b' || phase == 'S', time, event);
        return true;
      case 's':
      case 't':
      case 'f':
        add_flow_event(phase, time, event);
        return true;
      case 'i':
      case 'I':
      case 'R':
      case 'n':
      case 'T':
      case 'p':
        assembler_.add_instant(thread_of(event), site_of(event), time, event.args);
        return true;
      case 'C':
        add_counters(time, event);
        return !event.args.empty();
      default:
        return false;
    }
  }

  TraceAssembler::Edge edge_of(bool begins, std::int64_t time, ChromeEvent& event) {
    return {0, time, thread_of(event), begins ? site_of(event) : Trace::none,
            assembler_.keep(event.args)};
  }

  void add_async_edge(bool begins, std::int64_t time, ChromeEvent& event) {
    TraceAssembler::Edge edge = edge_of(begins, time, event);
    const Field owner = event[Field::global_id].empty() ? Field::pid : Field::global_id;
    edge.key =
        key_of(event, {owner, Field::id, Field::local_id, Field::scope, Field::cat, Field::name});
    assembler_.add_async_edge(edge);
  }

  void add_flow_event(char phase, std::int64_t time, const ChromeEvent& event) {
    const Field owner = event[Field::local_id].empty() ? Field::global_id : Field::pid;
    const Role later = phase == 't' ? Role::step : Role::finish;
    assembler_.add_flow_point(
        {key_of(event, {owner, Field::id, Field::local_id, Field::cat, Field::name}),
         nanoseconds(time), thread_of(event), phase == 's' ? Role::start : later,
         phase == 'f' && event[Field::bp] != "e"});
  }

  void add_bound_flow(std::int64_t time, const ChromeEvent& event) {
    if (RECFN_DETAIL_LIKELY(event[Field::bind_id].empty())) return;
    const bool arrives = event[Field::flow_in] == "true";
    const bool leaves = event[Field::flow_out] == "true";
    if (!arrives && !leaves) return;
    const Role later = leaves ? Role::step : Role::finish;
    assembler_.add_flow_point({key_of(event, {Field::bind_id}), nanoseconds(time), thread_of(event),
                               arrives ? later : Role::start, true});
  }

  void add_counters(std::int64_t time, const ChromeEvent& event) {
    for (const auto& [key, value] : event.args) {
      const std::optional<double> reading = counter_reading(value);
      if (!reading) {
        ++unread_.events;
        continue;
      }
      std::string name(event[Field::name]);
      if (!event[Field::id].empty()) name.append(" ").append(event[Field::id]);
      if (key != "value") name.append(" ").append(key);
      assembler_.add_counter(thread_of(event), assembler_.site(name, event[Field::cat]), time,
                             *reading);
    }
  }

  void add_metadata(const ChromeEvent& event) {
    const std::string_view kind = event[Field::name];
    for (const auto& [key, value] : event.args) {
      const auto* text = std::get_if<std::string>(&value);
      if (text == nullptr) continue;
      if (kind == "process_name" && key == "name") {
        const std::uint32_t process = assembler_.process(event[Field::pid]);
        assembler_.set_name(assembler_.trace().processes[process].name, *text);
      } else if (kind == "thread_name" && key == "name") {
        const std::uint32_t thread = thread_of(event);
        assembler_.set_name(assembler_.trace().threads[thread].name, *text);
      } else if (kind == "process_labels" && key == "labels") {
        assembler_.add_labels(*text);
      }
    }
  }

  TraceAssembler assembler_;
  Trace::Losses unread_;
  bool has_items_ = false;
  bool has_phases_ = false;

  /// The thread of the latest event, which is often that of the next.
  std::string pid_;
  std::string tid_;
  std::uint32_t thread_ = Trace::none;

  /// What "otherData" says. It counts only if it has recfn's `origin_`.
  Trace stated_;
  std::optional<std::int64_t> origin_;
  std::int64_t epoch_ = 0;
};

}  // namespace

Trace read_chrome_json(Input& input, MemoryAllowance& memory) {
  ChromeReader reader(memory);
  return reader.finish(parse_chrome_events(input, reader, memory));
}

}  // namespace formats
RECFN_NAMESPACE_END
