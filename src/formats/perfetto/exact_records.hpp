// What a .pftrace holds beyond what viewers draw, so that it reads back as the same Trace. It is in
// fields of TracePacket that Perfetto does not know, and skips.
//
// A struct is a message whose fields are numbered from 1 in the order below, so a new field goes
// last. A number is stored as its difference from an expected one, and left out if there is none.
// Synchronous scopes, which are most of a file, are expected to be as their slices draw them.
#pragma once

#include <recfn/trace.hpp>

#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

#include "formats/perfetto/protobuf.hpp"
#include "formats/perfetto/protobuf_fields.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::exact {

// clang-format off
struct PacketField {
  enum : unsigned {
    records = 1950,  // a Records message; all of them come before the first slice
    thread = 1951,   // opens the sequence of slices of the thread with this index
    scope = 1952,    // how the scope that begins here differs from its slice
    index = 1953     // its index, on a thread whose scopes are not in the order of their begins
  };
};
struct Records {
  enum : unsigned {
    trace = 1, counts = 2, process = 3, thread = 4, site = 5, arguments = 6, async_scope = 7,
    flow = 8, instant = 9, counter = 10
  };
};
// clang-format on

/// What the whole file has, which tells what a file that was cut off has lost.
struct Counts {
  std::uint64_t scopes = 0;
  std::uint64_t events = 0;
  std::uint64_t arguments = 0;
};

inline Counts counts_of(const Trace& trace) {
  return {trace.size(), trace.flows.size() + trace.instants.size() + trace.counters.size(),
          trace.arguments.size()};
}

struct ThreadRecord {
  std::uint64_t id = 0;
  std::string name{};
  std::uint32_t process = 0;
  std::uint64_t scopes = 0;
};

// A struct that has gained a field does not compile until its line here has it too.
#define RECFN_RECORD(Struct, ...)                                                               \
  template <class T, std::enable_if_t<std::is_same_v<std::remove_const_t<T>, Struct>, int> = 0> \
  auto fields_of(T& object) {                                                                   \
    auto& [__VA_ARGS__] = object;                                                               \
    return std::tie(__VA_ARGS__);                                                               \
  }
RECFN_RECORD(Counts, scopes, events, arguments)
RECFN_RECORD(ThreadRecord, id, name, process, scopes)
RECFN_RECORD(Trace::Losses, scopes, events, arguments)
RECFN_RECORD(Trace::Process, id, name)
RECFN_RECORD(Trace::Site, name, category, file, function, line, throttled, muted, named_by_function,
             signature)
RECFN_RECORD(Trace::Arguments, inputs, outputs, amounts)
RECFN_RECORD(Trace::Amount, measure, value)
RECFN_RECORD(Trace::Argument, key, value)
RECFN_RECORD(Trace::Scope, begin, duration, site, parent, depth, arguments, weight, unfinished,
             exception, children_lost)
RECFN_RECORD(Trace::AsyncScope, begin, duration, site, begin_thread, end_thread, arguments, weight,
             unfinished, exception)
RECFN_RECORD(Trace::Flow, from_thread, from_scope, to_thread, to_scope)
RECFN_RECORD(Trace::Instant, time, site, thread, arguments)
RECFN_RECORD(Trace::Counter, time, site, thread, value)
#undef RECFN_RECORD

/// Its tables are records of their own.
template <class T, std::enable_if_t<std::is_same_v<std::remove_const_t<T>, Trace>, int> = 0>
auto fields_of(T& trace) {
  [[maybe_unused]] auto& [process_id, process_name, reason, clock, origin, wall_origin, duration,
                          scope_cost, parents_hidden, lost, sites, arguments, threads, async_scopes,
                          flows, instants, counters, overhead, min_duration, processes, measures] =
      trace;
  return std::tie(process_id, process_name, reason, clock, origin, wall_origin, duration,
                  scope_cost, parents_hidden, lost, overhead, min_duration, measures);
}

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

template <class Number>
std::uint64_t bits_of(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    BitsOf<Number> bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    return bits;
  } else if constexpr (std::is_same_v<Number, std::uint32_t>) {
    return static_cast<std::uint64_t>(static_cast<std::int32_t>(number));  // Trace::none is -1.
  } else {
    return static_cast<std::uint64_t>(number);
  }
}

template <class Number>
Number from_bits(std::uint64_t bits) {
  if constexpr (std::is_floating_point_v<Number>) {
    const auto narrow = static_cast<BitsOf<Number>>(bits);
    Number number = 0;
    std::memcpy(&number, &narrow, sizeof number);
    return number;
  } else {
    return static_cast<Number>(bits);
  }
}

class Encoder {
 public:
  explicit Encoder(Protobuf& out) : out_(out) {}

  template <class T>
  void put(unsigned field, const T& value, const T& expected = {}) {
    if constexpr (is_number<T>) {
      const std::uint64_t difference = bits_of(value) - bits_of(expected);
      if (difference != 0) out_.integer(field, difference << 1 ^ (0 - (difference >> 63)));
    } else {
      constexpr std::size_t count = std::tuple_size_v<decltype(fields_of(value))>;
      out_.message(field, [&] {
        put_each(fields_of(value), fields_of(expected), std::make_index_sequence<count>());
      });
    }
  }

 private:
  template <class Fields, std::size_t... Index>
  void put_each(const Fields& values, const Fields& expected, std::index_sequence<Index...>) {
    (put(Index + 1, std::get<Index>(values), std::get<Index>(expected)), ...);
  }
  template <class Count, class Unit>
  void put(unsigned field, const std::chrono::duration<Count, Unit>& time,
           const std::chrono::duration<Count, Unit>& expected) {
    put(field, time.count(), expected.count());
  }
  void put(unsigned field, const std::string& text, const std::string&) {
    if (!text.empty()) out_.text(field, text);
  }
  void put(unsigned field, const std::vector<std::int64_t>& list,
           const std::vector<std::int64_t>&) {
    for (const std::int64_t item : list) out_.integer(field, bits_of(item));
  }
  void put(unsigned field, const std::vector<Measure>& list, const std::vector<Measure>&) {
    for (const Measure item : list) out_.integer(field, bits_of(item));
  }
  template <class Struct>
  void put(unsigned field, const std::vector<Struct>& list, const std::vector<Struct>&) {
    for (const Struct& item : list) put(field, item);
  }
  /// Field 1 says which alternative field 2 is.
  void put(unsigned field, const Trace::Value& value, const Trace::Value&) {
    out_.message(field, [&] {
      out_.integer(1, value.index());
      std::visit([this](const auto& held) { this->put(2, held, std::decay_t<decltype(held)>()); },
                 value);
    });
  }

  Protobuf& out_;
};

/// Turns a value that is as expected into the one that was stored.
class Decoder {
 public:
  explicit Decoder(MemoryAllowance& memory) : memory_(memory) {}

  template <class Struct>
  void get_message(std::string_view message, Struct& value) {
    for (ProtobufFields field(message); field.next();) {
      std::uint64_t number = 0;
      std::apply(
          [&](auto&... each) {
            ((++number == field.number ? this->get(field, each) : void()), ...);
          },
          fields_of(value));
    }
  }

 private:
  template <class T>
  void get(const ProtobufFields& field, T& value) {
    if constexpr (is_number<T>) {
      value = from_bits<T>(bits_of(value) + (field.integer >> 1 ^ (0 - (field.integer & 1))));
    } else {
      get_message(field.bytes, value);
    }
  }
  template <class Count, class Unit>
  void get(const ProtobufFields& field, std::chrono::duration<Count, Unit>& time) {
    Count count = time.count();
    get(field, count);
    time = std::chrono::duration<Count, Unit>(count);
  }
  void get(const ProtobufFields& field, std::string& text) {
    memory_.spend(field.bytes.size());
    text = field.bytes;
  }
  void get(const ProtobufFields& field, std::vector<std::int64_t>& list) {
    memory_.append(list, from_bits<std::int64_t>(field.integer));
  }
  void get(const ProtobufFields& field, std::vector<Measure>& list) {
    if (!model::includes(list, from_bits<Measure>(field.integer)))
      list.push_back(from_bits<Measure>(field.integer));
  }
  template <class Struct>
  void get(const ProtobufFields& field, std::vector<Struct>& list) {
    get_message(field.bytes, memory_.append(list));
  }
  void get(const ProtobufFields& field, Trace::Value& value) {
    for (ProtobufFields part(field.bytes); part.next();) {
      if (part.number == 1) choose<0>(value, part.integer);
      if (part.number == 2) std::visit([&](auto& held) { this->get(part, held); }, value);
    }
  }

  template <std::size_t Index>
  static void choose(Trace::Value& value, std::uint64_t wanted) {
    if constexpr (Index == std::variant_size_v<Trace::Value>) {
      refuse_damaged("an argument has an unknown type");
    } else if (Index == wanted) {
      value.emplace<Index>();
    } else {
      choose<Index + 1>(value, wanted);
    }
  }

  MemoryAllowance& memory_;
};

}  // namespace formats::exact
RECFN_NAMESPACE_END
