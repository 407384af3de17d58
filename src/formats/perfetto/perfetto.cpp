// Perfetto's own format. Times are absolute and ids are unique to a run, so the files of one job
// can be joined end to end.
#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <utility>

#include "base/text.hpp"
#include "formats/annotations.hpp"
#include "formats/perfetto/exact_records.hpp"
#include "formats/perfetto/perfetto_fields.hpp"
#include "formats/perfetto/protobuf.hpp"
#include "formats/timeline.hpp"
#include "formats/writers.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using proto::TracePacket;
using proto::TrackDescriptor;
using proto::TrackEvent;

struct AnnotationEncoder {
  using Field = proto::DebugAnnotation;

  Protobuf& out;

  void operator()(bool value) const { out.integer(Field::bool_value, value ? 1 : 0); }
  void operator()(std::uint64_t value) const { out.integer(Field::uint_value, value); }
  void operator()(double value) const { out.real(Field::double_value, value); }
  void operator()(std::int64_t value) const {
    out.integer(Field::int_value, static_cast<std::uint64_t>(value));
  }
  void operator()(const std::string& value) const {
    out.text(Field::string_value, base::valid_utf8(value));
  }
  void operator()(const std::vector<std::int64_t>& values) const {
    if (values.empty()) out.text(Field::string_value, "[]");  // A list of nothing has no encoding.
    for (const std::int64_t value : values) {
      out.message(Field::array_values, [&] { (*this)(value); });
    }
  }
};

class PerfettoWriter {
 public:
  PerfettoWriter(const Trace& trace, Output& out)
      : trace_(trace),
        timeline_(trace),
        annotations_(trace),
        out_(out),
        origin_(model::checked_time(trace.origin)),
        interned_(trace.sites.size() + 1) {}

  void write() {
    write_primary_clock();
    write_records();
    for (const ProcessLayout& process : timeline_.processes) describe_process(process);
    for (const ThreadLayout& thread : timeline_.threads) describe_thread(thread);
    for (std::size_t thread = 0; thread < trace_.threads.size(); ++thread) write_slices(thread);

    start_sequence(Trace::none, [&] {
      pb_.integer(proto::TracePacketDefaults::timestamp_clock_id, proto::Clock::monotonic);
    });
    write_async_scopes();
    write_instants();
    write_counters();
  }

 private:
  /// The index of a process, and a name.
  using TrackName = std::pair<std::uint32_t, std::string_view>;

  /// Tracks are numbered: the processes, their threads, then the rest.
  std::uint64_t unique_id(std::size_t number) const {
    return std::uint64_t{timeline_.run} << 32 | number;
  }
  std::uint64_t thread_track(std::size_t slot) const {
    return unique_id(timeline_.processes.size() + slot);
  }

  template <class Fill>
  void packet(const Fill& fill) {
    pb_.clear();
    pb_.message(proto::Trace::packet, [&] {
      pb_.integer(TracePacket::trusted_packet_sequence_id, sequence_id_);
      fill();
    });
    out_ << pb_.bytes();
  }

  /// Every snapshot is of time 0: in joined files, one that went backwards would be an error.
  void add_clock(unsigned id) {
    pb_.message(proto::ClockSnapshot::clocks, [&] {
      pb_.integer(proto::Clock::clock_id, id);
      pb_.integer(proto::Clock::timestamp, 0);
      if (id == proto::Clock::first_private) pb_.integer(proto::Clock::is_incremental, 1);
    });
  }

  void write_primary_clock() {
    packet([&] {
      pb_.message(TracePacket::clock_snapshot, [&] {
        add_clock(proto::Clock::monotonic);
        pb_.integer(proto::ClockSnapshot::primary_trace_clock, proto::Clock::monotonic);
      });
    });
  }

  /// Records are small, so many share a packet.
  template <class Items, class ToRecord>
  void write_table(unsigned field, const Items& items, const ToRecord& to_record) {
    constexpr std::size_t packet_size = std::size_t{32} << 10;
    for (auto item = items.begin(); item != items.end();) {
      packet([&] {
        pb_.message(exact::PacketField::records, [&] {
          for (; item != items.end() && pb_.bytes().size() < packet_size; ++item) {
            exact::Encoder(pb_).put(field, to_record(*item));
          }
        });
      });
    }
  }

  void write_records() {
    using exact::Records;
    packet([&] {
      pb_.message(exact::PacketField::records, [&] {
        exact::Encoder(pb_).put(Records::trace, trace_);
        exact::Encoder(pb_).put(Records::counts, exact::counts_of(trace_));
      });
    });
    const auto itself = [](const auto& item) -> const auto& { return item; };
    write_table(Records::process, trace_.processes, itself);
    write_table(Records::thread, trace_.threads, [](const Trace::Thread& thread) {
      const auto& [id, name, scopes, process] = thread;
      return exact::ThreadRecord{id, name, process, scopes.size()};
    });
    write_table(Records::site, trace_.sites, itself);
    write_table(Records::arguments, trace_.arguments, itself);
    write_table(Records::async_scope, trace_.async_scopes, itself);
    write_table(Records::flow, trace_.flows, itself);
    write_table(Records::instant, trace_.instants, itself);
    write_table(Records::counter, trace_.counters, itself);
  }

  /// Describes the next track, and returns its id.
  template <class Fill>
  std::uint64_t describe_track(const Fill& fill) {
    const std::uint64_t id = unique_id(track_count_++);
    packet([&] {
      pb_.message(TracePacket::track_descriptor, [&] {
        pb_.integer(TrackDescriptor::uuid, id);
        fill();
      });
    });
    return id;
  }

  void describe_process(const ProcessLayout& process) {
    using Field = proto::ProcessDescriptor;
    std::vector<std::string> labels;
    if (&process == timeline_.processes.data()) labels = notices(trace_);
    labels.push_back(std::string("timed by the ") + clock_name(trace_.clock));
    describe_track([&] {
      pb_.message(TrackDescriptor::process, [&] {
        pb_.integer(Field::pid, process.pid);
        pb_.text(Field::process_name, base::valid_utf8(process.name));
        for (const std::string& label : labels)
          pb_.text(Field::process_labels, base::valid_utf8(label));
      });
    });
  }

  void describe_thread(const ThreadLayout& thread) {
    using Field = proto::ThreadDescriptor;
    describe_track([&] {
      // Or Perfetto would give the thread to an earlier process of the same pid in a joined file.
      pb_.integer(TrackDescriptor::parent_uuid, unique_id(thread.process));
      pb_.message(TrackDescriptor::thread, [&] {
        pb_.integer(Field::pid, timeline_.processes[thread.process].pid);
        pb_.integer(Field::tid, thread.tid);
        pb_.text(Field::thread_name, base::valid_utf8(thread.name));
      });
    });
  }

  std::uint64_t describe_process_track(const TrackName& name, bool counter) {
    return describe_track([&] {
      pb_.integer(TrackDescriptor::parent_uuid, unique_id(name.first));
      pb_.text(TrackDescriptor::name, base::valid_utf8(name.second));
      if (counter) pb_.message(TrackDescriptor::counter, [] {});
    });
  }

  /// A sequence has its own defaults, private clock and interned strings.
  template <class Fill>
  void start_sequence(std::uint32_t thread, const Fill& fill_defaults) {
    ++sequence_id_;
    packet([&] {
      pb_.integer(TracePacket::sequence_flags, TracePacket::incremental_state_cleared);
      pb_.message(TracePacket::trace_packet_defaults, fill_defaults);
      if (thread != Trace::none) pb_.integer(exact::PacketField::thread, thread);
    });
  }

  /// Sends a site's strings the first time that a sequence uses them, all under one number.
  void intern(std::size_t slot) {
    if (interned_[slot] == sequence_id_) return;
    interned_[slot] = sequence_id_;
    const Trace::Site& site = model::site_at(trace_, slot);
    const auto add_string = [&](unsigned table, const std::string& text) {
      pb_.message(table, [&] {
        pb_.integer(proto::InternedString::iid, slot + 1);
        pb_.text(proto::InternedString::name, base::valid_utf8(text));
      });
    };
    pb_.message(TracePacket::interned_data, [&] {
      add_string(proto::InternedData::event_names, timeline_.site_names[slot]);
      if (!site.category.empty()) add_string(proto::InternedData::event_categories, site.category);
      if (site.file.empty()) return;
      pb_.message(proto::InternedData::source_locations, [&] {
        pb_.integer(proto::SourceLocation::iid, slot + 1);
        pb_.text(proto::SourceLocation::file_name, base::valid_utf8(site.file));
        pb_.text(proto::SourceLocation::function_name, base::valid_utf8(site.function));
        pb_.integer(proto::SourceLocation::line_number, site.line);
      });
    });
  }

  template <class Fill>
  void add_event(std::int64_t timestamp, TrackEvent::Type type, const Fill& fill) {
    pb_.integer(TracePacket::timestamp, static_cast<std::uint64_t>(timestamp));
    pb_.integer(TracePacket::sequence_flags, TracePacket::needs_incremental_state);
    pb_.message(TracePacket::track_event, [&] {
      pb_.integer(TrackEvent::type, type);
      fill();
    });
  }

  template <class Fill>
  void add_named_event(std::int64_t timestamp, TrackEvent::Type type, std::uint32_t site_index,
                       const Fill& fill) {
    const std::size_t slot = model::site_slot(trace_, site_index);
    const Trace::Site& site = model::site_at(trace_, slot);
    intern(slot);
    add_event(timestamp, type, [&] {
      pb_.integer(TrackEvent::name_iid, slot + 1);
      if (!site.category.empty()) pb_.integer(TrackEvent::category_iids, slot + 1);
      if (!site.file.empty()) pb_.integer(TrackEvent::source_location_iid, slot + 1);
      fill();
    });
  }

  template <class Fill>
  void write_named_event(std::int64_t timestamp, TrackEvent::Type type, std::uint32_t site,
                         const Fill& fill) {
    packet([&] { add_named_event(timestamp, type, site, fill); });
  }

  /// `drawn` is the scope as a reader will take it from its slice.
  void add_difference(const Trace::Scope& scope, const Trace::Scope& drawn) {
    if (RECFN_DETAIL_LIKELY(exact::fields_of(scope) == exact::fields_of(drawn))) return;
    exact::Encoder(pb_).put(exact::PacketField::scope, scope, drawn);
  }

  void add_annotations(const std::vector<Annotations::Entry>& entries) {
    for (const Annotations::Entry& entry : entries) {
      pb_.message(TrackEvent::debug_annotations, [&] {
        pb_.text(proto::DebugAnnotation::name, entry.key);
        std::visit(AnnotationEncoder{pb_}, *entry.value);
      });
    }
  }

  /// Gives the thread a sequence whose timestamps are differences, which are short.
  void start_thread_sequence(std::size_t thread) {
    start_sequence(static_cast<std::uint32_t>(thread), [&] {
      pb_.integer(proto::TracePacketDefaults::timestamp_clock_id, proto::Clock::first_private);
      pb_.message(proto::TracePacketDefaults::track_event_defaults, [&] {
        pb_.integer(proto::TrackEventDefaults::track_uuid, thread_track(thread));
      });
    });
    packet([&] {
      pb_.message(TracePacket::clock_snapshot, [&] {
        add_clock(proto::Clock::monotonic);
        add_clock(proto::Clock::first_private);
      });
    });
  }

  void write_slices(std::size_t thread) {
    const std::vector<Trace::Scope>& scopes = trace_.threads[thread].scopes;
    const ThreadLayout& layout = timeline_.threads[thread];
    if (scopes.empty()) return;
    start_thread_sequence(thread);

    std::int64_t now = -origin_;
    const auto step_to = [&](std::int64_t time) { return time - std::exchange(now, time); };
    std::vector<std::pair<std::int64_t, std::uint32_t>> open;  // each slice's end, and its scope
    const auto end_innermost = [&] {
      packet([&] { add_event(step_to(open.back().first), TrackEvent::slice_end, [] {}); });
      open.pop_back();
    };
    auto arrow = layout.arrow_ends.begin();
    for (std::size_t position = 0; position < scopes.size(); ++position) {
      const std::uint32_t index = layout.scope_at(position);
      const Trace::Scope& scope = scopes[index];
      const Slice slice = layout.slice(index);
      while (!open.empty() && open.back().first < slice.begin) end_innermost();
      const auto fill = [&] {
        if (!annotations_.is_plain(scope, slice.stretched)) {
          add_annotations(annotations_.of(scope, slice.stretched));
        }
        for (; arrow != layout.arrow_ends.end() && arrow->scope == index; ++arrow) {
          pb_.fixed64(arrow->arrives ? TrackEvent::terminating_flow_ids : TrackEvent::flow_ids,
                      unique_id(arrow->flow));
        }
      };
      packet([&] {
        add_named_event(step_to(slice.begin), TrackEvent::slice_begin, scope.site, fill);
        add_difference(scope, {std::chrono::nanoseconds(slice.begin),
                               std::chrono::nanoseconds(slice.end - slice.begin),
                               static_cast<std::uint32_t>(model::site_slot(trace_, scope.site)),
                               open.empty() ? Trace::none : open.back().second,
                               static_cast<std::uint32_t>(open.size())});
        if (!layout.order.empty()) pb_.integer(exact::PacketField::index, index);
      });
      open.emplace_back(slice.end, index);
    }
    while (!open.empty()) end_innermost();
  }

  /// An end closes the latest slice of its track, so scopes that overlap get a track each. Viewers
  /// draw the tracks of one name together.
  void write_async_scopes() {
    const std::vector<Trace::AsyncScope>& scopes = trace_.async_scopes;
    std::vector<std::size_t> order(scopes.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return scopes[a].begin < scopes[b].begin;
    });

    using BusyTrack = std::pair<std::int64_t, std::uint64_t>;  // until when, and its id
    using Tracks = std::priority_queue<BusyTrack, std::vector<BusyTrack>, std::greater<>>;
    std::map<TrackName, Tracks> tracks_by_name;
    for (const std::size_t index : order) {
      const Trace::AsyncScope& scope = scopes[index];
      const TrackName name(timeline_.process_of(scope.begin_thread),
                           timeline_.site_names[model::site_slot(trace_, scope.site)]);
      const std::int64_t begin = origin_ + model::checked_time(scope.begin);
      const std::int64_t end = begin + model::checked_time(scope.duration);

      Tracks& tracks = tracks_by_name[name];
      const bool reuse = !tracks.empty() && tracks.top().first < begin;
      const std::uint64_t track = reuse ? tracks.top().second : describe_process_track(name, false);
      if (reuse) tracks.pop();
      tracks.emplace(end, track);

      const auto on_track = [&] { pb_.integer(TrackEvent::track_uuid, track); };
      write_named_event(begin, TrackEvent::slice_begin, scope.site, [&] {
        on_track();
        add_annotations(annotations_.of(scope));
      });
      packet([&] { add_event(end, TrackEvent::slice_end, on_track); });
    }
  }

  void write_instants() {
    for (const Trace::Instant& instant : trace_.instants) {
      const std::int64_t time = origin_ + model::checked_time(instant.time);
      write_named_event(time, TrackEvent::instant, instant.site, [&] {
        pb_.integer(TrackEvent::track_uuid,
                    thread_track(model::thread_slot(trace_, instant.thread)));
        add_annotations(annotations_.of(instant));
      });
    }
  }

  void write_counters() {
    std::map<TrackName, std::uint64_t> track_by_name;
    for (const Trace::Counter& counter : trace_.counters) {
      const TrackName name(timeline_.process_of(counter.thread),
                           timeline_.site_names[model::site_slot(trace_, counter.site)]);
      std::uint64_t& track = track_by_name[name];
      if (track == 0) track = describe_process_track(name, true);
      packet([&] {
        add_event(origin_ + model::checked_time(counter.time), TrackEvent::counter, [&] {
          pb_.integer(TrackEvent::track_uuid, track);
          pb_.real(TrackEvent::double_counter_value, counter.value);
        });
      });
    }
  }

  const Trace& trace_;
  const Timeline timeline_;
  Annotations annotations_;
  Output& out_;
  const std::int64_t origin_;
  /// By site slot: the sequence that last sent its strings.
  std::vector<std::uint32_t> interned_;
  Protobuf pb_;
  std::size_t track_count_ = 0;
  std::uint32_t sequence_id_ = timeline_.run + 1;
};

}  // namespace

void write_perfetto(const Trace& trace, Output& out) { PerfettoWriter(trace, out).write(); }

}  // namespace formats
RECFN_NAMESPACE_END
