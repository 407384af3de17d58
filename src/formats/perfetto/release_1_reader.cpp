// Reads a .pftrace from release 1.0 as a viewer would.
#include <unordered_map>

#include "formats/perfetto/exact_records.hpp"
#include "formats/perfetto/packet_reader.hpp"
#include "formats/perfetto/perfetto_fields.hpp"
#include "formats/reading/readers.hpp"
#include "formats/reading/trace_assembler.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

std::string_view bytes_in(std::string_view message, unsigned number) {
  ProtobufFields field(message);
  return field.find(number) ? field.bytes : std::string_view();
}

std::uint64_t integer_in(std::string_view message, unsigned number) {
  ProtobufFields field(message);
  return field.find(number) ? field.integer : 0;
}

Trace::Argument read_annotation(std::string_view message) {
  using Field = proto::DebugAnnotation;
  Trace::Argument argument;
  std::vector<std::int64_t> list;
  for (ProtobufFields field(message); field.next();) {
    // clang-format off
    switch (field.number) {
      case Field::name: argument.key = field.bytes; break;
      case Field::bool_value: argument.value = field.integer != 0; break;
      case Field::uint_value: argument.value = field.integer; break;
      case Field::int_value: argument.value = static_cast<std::int64_t>(field.integer); break;
      case Field::double_value: argument.value = exact::from_bits<double>(field.integer); break;
      case Field::string_value: argument.value = std::string(field.bytes); break;
      case Field::array_values:
        list.push_back(static_cast<std::int64_t>(integer_in(field.bytes, Field::int_value)));
        break;
      default: break;
    }
    // clang-format on
  }
  if (!list.empty()) argument.value = std::move(list);
  return argument;
}

class Release1Reader final : public PacketReader {
 public:
  explicit Release1Reader(MemoryAllowance& memory) : memory_(memory), assembler_(memory) {}

  void add(const Packet& packet) override {
    if (!packet.descriptor.empty()) add_track(packet.descriptor);
    if (!packet.defaults.empty()) begin_sequence(packet.defaults);
    if (!packet.interned.empty()) add_site(packet.interned);
    if (!packet.event.empty()) add_event(packet);
  }

  Trace finish(bool cut) override {
    Trace trace = assembler_.finish(true);
    if (cut) {
      ++trace.lost.events;
      add_reason(trace, cut_off_reason);
    }
    return trace;
  }

 private:
  /// A thread's, or else one of the process, whose name is that of `site`.
  struct Track {
    std::uint32_t thread = Trace::none;
    std::uint32_t site = Trace::none;
  };

  static constexpr std::size_t entry_bytes = 48;

  void add_track(std::string_view descriptor) {
    using Field = proto::TrackDescriptor;
    memory_.spend(entry_bytes);
    Track& track = tracks_[integer_in(descriptor, Field::uuid)];
    Trace& trace = assembler_.trace();
    if (const std::string_view process = bytes_in(descriptor, Field::process); !process.empty()) {
      const std::uint32_t index =
          assembler_.process(std::to_string(integer_in(process, proto::ProcessDescriptor::pid)));
      assembler_.set_name(trace.processes[index].name,
                          bytes_in(process, proto::ProcessDescriptor::process_name));
      for (ProtobufFields label(process); label.find(proto::ProcessDescriptor::process_labels);) {
        assembler_.add_labels(label.bytes);
      }
    } else if (const std::string_view thread = bytes_in(descriptor, Field::thread);
               !thread.empty()) {
      track.thread = assembler_.thread(
          assembler_.process(std::to_string(integer_in(thread, proto::ThreadDescriptor::pid))),
          std::to_string(integer_in(thread, proto::ThreadDescriptor::tid)));
      assembler_.set_name(trace.threads[track.thread].name,
                          bytes_in(thread, proto::ThreadDescriptor::thread_name));
    } else if (ProtobufFields(descriptor).find(Field::counter)) {
      track.site = assembler_.site(bytes_in(descriptor, Field::name), {});
    }
  }

  /// Sequences follow one another, so only the latest is of interest.
  void begin_sequence(std::string_view defaults) {
    using Field = proto::TracePacketDefaults;
    has_steps_ = integer_in(defaults, Field::timestamp_clock_id) == proto::Clock::first_private;
    default_track_ = integer_in(bytes_in(defaults, Field::track_event_defaults),
                                proto::TrackEventDefaults::track_uuid);
    now_ = 0;
  }

  /// A site's strings come together, under a number that is the same in all sequences.
  void add_site(std::string_view interned) {
    using Field = proto::InternedData;
    const std::string_view name = bytes_in(interned, Field::event_names);
    const std::string_view place = bytes_in(interned, Field::source_locations);
    const auto [entry, is_new] = sites_.try_emplace(integer_in(name, proto::InternedString::iid));
    if (is_new) memory_.spend(entry_bytes);
    entry->second = assembler_.site(
        bytes_in(name, proto::InternedString::name),
        bytes_in(bytes_in(interned, Field::event_categories), proto::InternedString::name),
        bytes_in(place, proto::SourceLocation::file_name),
        bytes_in(place, proto::SourceLocation::function_name),
        static_cast<std::uint32_t>(integer_in(place, proto::SourceLocation::line_number)));
  }

  void add_event(const Packet& packet) {
    using Field = proto::TrackEvent;
    now_ = packet.timestamp + (has_steps_ ? now_ : 0);
    const auto time =
        model::checked_time(std::chrono::nanoseconds(static_cast<std::int64_t>(now_)));
    std::uint64_t type = 0;
    std::uint64_t name = 0;
    std::uint64_t track_id = default_track_;
    double reading = 0;
    values_.clear();
    arrows_.clear();
    for (ProtobufFields field(packet.event); field.next();) {
      if (field.number == Field::type) type = field.integer;
      if (field.number == Field::name_iid) name = field.integer;
      if (field.number == Field::track_uuid) track_id = field.integer;
      if (field.number == Field::double_counter_value) {
        reading = exact::from_bits<double>(field.integer);
      } else if (field.number == Field::debug_annotations) {
        memory_.check(values_.size() * sizeof(Trace::Argument));
        values_.push_back(read_annotation(field.bytes));
      } else if (field.number == Field::flow_ids || field.number == Field::terminating_flow_ids) {
        memory_.check(arrows_.size() * sizeof(FlowPoint));
        arrows_.emplace_back(field.integer, field.number == Field::flow_ids);
      }
    }
    const auto track = tracks_.find(track_id);
    const auto site = sites_.find(name);
    const bool is_named = site != sites_.end();
    if (track == tracks_.end()) {
      ++assembler_.trace().lost.events;
      return;
    }
    const std::uint32_t thread = track->second.thread;
    if (type == Field::counter) {
      assembler_.add_counter(Trace::none, track->second.site, time, reading);
    } else if (type == Field::instant && is_named) {
      assembler_.add_instant(thread, site->second, time, values_);
    } else if (type == Field::slice_end || (type == Field::slice_begin && is_named)) {
      add_edge({track_id, time, thread, type == Field::slice_end ? Trace::none : site->second,
                assembler_.keep(values_)});
    } else {
      ++assembler_.trace().lost.events;
    }
  }

  void add_edge(const TraceAssembler::Edge& edge) {
    if (edge.thread == Trace::none) return assembler_.add_async_edge(edge);
    assembler_.add_edge(edge);
    for (const auto& [id, leaves] : arrows_) {
      assembler_.add_flow_point({id, std::chrono::nanoseconds(edge.time), edge.thread,
                                 leaves ? FlowPoint::Role::start : FlowPoint::Role::finish, true});
    }
  }

  MemoryAllowance& memory_;
  TraceAssembler assembler_;
  std::unordered_map<std::uint64_t, Track> tracks_;
  std::unordered_map<std::uint64_t, std::uint32_t> sites_;
  bool has_steps_ = false;
  std::uint64_t default_track_ = 0;
  std::uint64_t now_ = 0;
  TraceAssembler::Values values_;
  /// The ids of the event's arrows, and whether each leaves it.
  std::vector<std::pair<std::uint64_t, bool>> arrows_;
};

}  // namespace

std::unique_ptr<PacketReader> release_1_reader(MemoryAllowance& memory) {
  return std::make_unique<Release1Reader>(memory);
}

}  // namespace formats
RECFN_NAMESPACE_END
