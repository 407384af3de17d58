#include "python/result_bytes.hpp"

#include <cstring>
#include <stdexcept>
#include <tuple>
#include <type_traits>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// Every field of every struct in a result, in order. A struct that has gained or lost a field does
// not compile until its line here agrees.
#define RECFN_RESULT_STRUCTS(X)                                                                   \
  X(Summary, rows, tree, duration, overhead, dropped, dropped_from_tree, min_duration,            \
    dropped_events, dropped_arguments, sums, process)                                             \
  X(ScopeStats, name, category, thread, inputs, async, overflow, estimated, calls, samples,       \
    unfinished, sampling_rate, total, sum, self, min, max, histogram, muted, error, short_name,   \
    function, file, line, first_name, measures)                                                   \
  X(CallNode, name, thread, inputs, parent, estimated, calls, total, self, function, file, line,  \
    measures)                                                                                     \
  X(MeasureStats, measure, total, self)                                                           \
  X(Histogram::Bucket, index, count)                                                              \
  X(Trace, process_id, process_name, reason, clock, origin, wall_origin, duration, scope_cost,    \
    parents_hidden, lost, sites, arguments, threads, async_scopes, flows, instants, counters,     \
    overhead, min_duration, processes, measures)                                                  \
  X(Trace::Losses, scopes, events, arguments)                                                     \
  X(Trace::Site, name, category, file, function, line, throttled, muted, named_by_function,       \
    signature)                                                                                    \
  X(Trace::Arguments, inputs, outputs, amounts)                                                   \
  X(Trace::Amount, measure, value)                                                                \
  X(Trace::Argument, key, value)                                                                  \
  X(Trace::Process, id, name)                                                                     \
  X(Trace::Thread, id, name, scopes, process)                                                     \
  X(Trace::Scope, begin, duration, site, parent, depth, arguments, weight, unfinished, exception, \
    children_lost)                                                                                \
  X(Trace::AsyncScope, begin, duration, site, begin_thread, end_thread, arguments, weight,        \
    unfinished, exception)                                                                        \
  X(Trace::Flow, from_thread, from_scope, to_thread, to_scope)                                    \
  X(Trace::Instant, time, site, thread, arguments)                                                \
  X(Trace::Counter, time, site, thread, value)

#define RECFN_DEFINE_TIE(Struct, ...)                                                           \
  template <class T, std::enable_if_t<std::is_same_v<std::remove_const_t<T>, Struct>, int> = 0> \
  auto tie_fields(T& object) {                                                                  \
    auto& [__VA_ARGS__] = object;                                                               \
    return std::tie(__VA_ARGS__);                                                               \
  }
RECFN_RESULT_STRUCTS(RECFN_DEFINE_TIE)

#define RECFN_SPELL(...) #__VA_ARGS__ ";"
constexpr std::string_view all_fields = RECFN_RESULT_STRUCTS(RECFN_SPELL);

// The bytes begin with this, so it also tells of another byte order.
constexpr std::uint64_t layout_stamp() {
  std::uint64_t hash = 0;
  for (const char letter : all_fields) hash = hash * 131 + static_cast<unsigned char>(letter);
  return hash;
}

template <class T>
constexpr bool is_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class ByteWriter {
 public:
  template <class T>
  void put(const T& value) {
    if constexpr (is_number<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      std::apply([this](const auto&... field) { (put(field), ...); }, tie_fields(value));
    }
  }
  template <class Count, class Unit>
  void put(const std::chrono::duration<Count, Unit>& time) {
    put(time.count());
  }
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    bytes_ += text;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(std::uint64_t{items.size()});
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& maybe) {
    put(maybe.has_value());
    if (maybe) put(*maybe);
  }
  void put(const Trace::Value& value) {
    put(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& held) { put(held); }, value);
  }
  void put(const Histogram& histogram) { put(histogram.buckets()); }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

[[noreturn]] void refuse_as_damaged() {
  throw std::invalid_argument("recfn: this pickled result is damaged");
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }
  bool at_end() const { return rest_.empty(); }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (is_number<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else {
      std::apply([this](auto&... field) { (get(field), ...); }, tie_fields(value));
    }
  }
  void get(bool& flag) { flag = next<std::uint8_t>() != 0; }
  template <class Count, class Unit>
  void get(std::chrono::duration<Count, Unit>& time) {
    time = std::chrono::duration<Count, Unit>(next<Count>());
  }
  void get(std::string& text) { text = take(next<std::uint64_t>()); }
  // The count is not trusted with an allocation: the items have to be there.
  template <class T>
  void get(std::vector<T>& items) {
    for (auto left = next<std::uint64_t>(); left > 0; --left) get(items.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& maybe) {
    if (next<bool>()) get(maybe.emplace());
  }
  void get(Trace::Value& value) { get_alternative<0>(value, next<std::uint8_t>()); }
  void get(Histogram& histogram) {
    for (const auto& [index, count] : next<std::vector<Histogram::Bucket>>()) {
      if (index >= Histogram::bucket_count) refuse_as_damaged();
      const auto lowest = static_cast<std::int64_t>(Histogram::lowest_in(index));
      histogram.add(std::chrono::nanoseconds(lowest), count);
    }
  }

  template <std::size_t Index>
  void get_alternative(Trace::Value& value, std::size_t wanted) {
    if constexpr (Index == std::variant_size_v<Trace::Value>) {
      refuse_as_damaged();
    } else if (Index == wanted) {
      get(value.emplace<Index>());
    } else {
      get_alternative<Index + 1>(value, wanted);
    }
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) refuse_as_damaged();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

template <class Result>
std::string write_result(const Result& result) {
  ByteWriter writer;
  writer.put(layout_stamp());
  writer.put(result);
  return writer.take();
}

template <class Result>
Result read_result(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.next<std::uint64_t>() != layout_stamp()) {
    throw std::invalid_argument("recfn: this result was pickled by another release of recfn");
  }
  auto result = reader.next<Result>();
  if (!reader.at_end()) refuse_as_damaged();
  return result;
}

}  // namespace

std::string to_bytes(const Summary& summary) { return write_result(summary); }
std::string to_bytes(const Trace& trace) { return write_result(trace); }

void from_bytes(std::string_view bytes, Summary& summary) { summary = read_result<Summary>(bytes); }
void from_bytes(std::string_view bytes, Trace& trace) { trace = read_result<Trace>(bytes); }

}  // namespace python
RECFN_NAMESPACE_END
