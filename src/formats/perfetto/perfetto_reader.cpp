// Splits a .pftrace into packets, and joined files into their traces.
#include <recfn/load.hpp>

#include "formats/perfetto/exact_records.hpp"
#include "formats/perfetto/packet_reader.hpp"
#include "formats/perfetto/perfetto_fields.hpp"
#include "formats/reading/readers.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// False at the end of the file, and before a packet that was cut off.
bool take_packet(Input& input, std::string_view& packet) {
  constexpr std::size_t longest_head = 6;
  std::string_view bytes = input.peek(longest_head);
  if (bytes.empty()) return false;
  if (bytes[0] != (proto::Trace::packet << 3 | 2)) refuse_damaged("a packet has no valid start");
  std::uint64_t size = 0;
  std::size_t head = 1;
  for (bool more = true; more; ++head) {
    if (head == bytes.size()) return false;
    if (head == longest_head) refuse_damaged("a packet has no valid size");
    const auto byte = static_cast<unsigned char>(bytes[head]);
    size |= std::uint64_t{byte & 127U} << 7 * (head - 1);
    more = byte >= 128;
  }
  if (size > longest_item) {
    throw Refusal(std::errc::file_too_large, "it has a packet of more than 64 MiB");
  }
  bytes = input.peek(head + size);
  if (bytes.size() < head + size) return false;
  packet = {bytes.data() + head, size};
  input.skip(head + size);
  return true;
}

RECFN_DETAIL_INLINE Packet split_packet(std::string_view bytes) {
  Packet packet;
  for (ProtobufFields field(bytes); field.next();) {
    const auto index = static_cast<std::uint32_t>(field.integer);
    // clang-format off
    switch (field.number) {
      case proto::TracePacket::trusted_packet_sequence_id: packet.sequence = field.integer; break;
      case proto::TracePacket::timestamp: packet.timestamp = field.integer; break;
      case proto::TracePacket::track_event: packet.event = field.bytes; break;
      case proto::TracePacket::interned_data: packet.interned = field.bytes; break;
      case proto::TracePacket::track_descriptor: packet.descriptor = field.bytes; break;
      case proto::TracePacket::trace_packet_defaults: packet.defaults = field.bytes; break;
      case proto::TracePacket::clock_snapshot: packet.snapshot = field.bytes; break;
      case exact::PacketField::records: packet.records = field.bytes; break;
      case exact::PacketField::scope: packet.scope = field.bytes; break;
      case exact::PacketField::thread: packet.thread = index; break;
      case exact::PacketField::index: packet.index = index; break;
      default: break;
    }
    // clang-format on
  }
  return packet;
}

bool starts_a_trace(const Packet& packet) {
  return !packet.snapshot.empty() &&
         ProtobufFields(packet.snapshot).find(proto::ClockSnapshot::primary_trace_clock);
}

}  // namespace

Trace read_perfetto(Input& input, MemoryAllowance& memory) {
  std::string_view bytes;
  if (!take_packet(input, bytes) || !starts_a_trace(split_packet(bytes))) {
    throw Refusal(std::errc::invalid_argument, "it does not begin as a .pftrace of recfn's does");
  }
  std::vector<Trace> traces;
  std::unique_ptr<PacketReader> reader;
  while (take_packet(input, bytes)) {
    const Packet packet = split_packet(bytes);
    if (starts_a_trace(packet)) {
      if (reader) memory.append(traces, reader->finish(false));
      reader.reset();
      continue;
    }
    if (!reader) reader = packet.records.empty() ? release_1_reader(memory) : exact_reader(memory);
    reader->add(packet);
  }
  // With no reader, the last trace has only its first packet.
  const bool cut = !reader || !input.peek(1).empty();
  if (!reader) reader = release_1_reader(memory);
  traces.push_back(reader->finish(cut));
  return merge(std::move(traces));
}

}  // namespace formats
RECFN_NAMESPACE_END
