// Field numbers and constants from Perfetto's trace.proto, under the names that they have there.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace formats::proto {

// clang-format off
struct Trace { enum : unsigned { packet = 1 }; };
struct TracePacket {
  enum : unsigned {
    clock_snapshot = 6, timestamp = 8, trusted_packet_sequence_id = 10, track_event = 11,
    interned_data = 12, sequence_flags = 13, timestamp_clock_id = 58, trace_packet_defaults = 59,
    track_descriptor = 60
  };
  enum Flags : unsigned { incremental_state_cleared = 1, needs_incremental_state = 2 };
};
struct TracePacketDefaults { enum : unsigned { track_event_defaults = 11, timestamp_clock_id = 58 }; };
struct TrackEventDefaults { enum : unsigned { track_uuid = 11 }; };
struct TrackDescriptor {
  enum : unsigned { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
};
struct ProcessDescriptor { enum : unsigned { pid = 1, process_name = 6, process_labels = 8 }; };
struct ThreadDescriptor { enum : unsigned { pid = 1, tid = 2, thread_name = 5 }; };
struct TrackEvent {
  enum : unsigned {
    category_iids = 3, debug_annotations = 4, type = 9, name_iid = 10, track_uuid = 11,
    source_location_iid = 34, double_counter_value = 44, flow_ids = 47, terminating_flow_ids = 48
  };
  enum Type : unsigned { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };
};
struct InternedData { enum : unsigned { event_categories = 1, event_names = 2, source_locations = 4 }; };
struct InternedString { enum : unsigned { iid = 1, name = 2 }; };
struct SourceLocation { enum : unsigned { iid = 1, file_name = 2, function_name = 3, line_number = 4 }; };
struct DebugAnnotation {
  enum : unsigned {
    bool_value = 2, uint_value = 3, int_value = 4, double_value = 5, string_value = 6, name = 10,
    array_values = 12
  };
};
struct ClockSnapshot { enum : unsigned { clocks = 1, primary_trace_clock = 2 }; };
struct Clock {
  enum : unsigned { clock_id = 1, timestamp = 2, is_incremental = 3 };
  enum Id : unsigned { realtime = 1, monotonic = 3, first_private = 64 };
};
// clang-format on

}  // namespace formats::proto
RECFN_NAMESPACE_END
