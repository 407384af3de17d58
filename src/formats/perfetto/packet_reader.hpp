// The readers of one saved trace's packets. Joined files have several such runs of packets.
#pragma once

#include <recfn/trace.hpp>

#include <memory>
#include <optional>
#include <string_view>

#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// The fields of a TracePacket that recfn writes. Nested messages are empty if absent.
struct Packet {
  std::uint64_t sequence = 0;
  std::uint64_t timestamp = 0;
  std::string_view event;
  std::string_view interned;
  std::string_view descriptor;
  std::string_view defaults;
  std::string_view snapshot;
  /// See exact::PacketField.
  std::string_view records;
  std::string_view scope;
  std::uint32_t thread = Trace::none;
  std::uint32_t index = Trace::none;
};

class PacketReader {
 public:
  PacketReader() = default;
  PacketReader(const PacketReader&) = delete;
  PacketReader& operator=(const PacketReader&) = delete;
  virtual ~PacketReader() = default;

  virtual void add(const Packet& packet) = 0;
  /// `cut` says that the file ends inside a packet.
  virtual Trace finish(bool cut) = 0;
};

/// For a file with the records of exact_records.hpp.
std::unique_ptr<PacketReader> exact_reader(MemoryAllowance& memory);

/// For a file from release 1.0, which has only what viewers draw.
std::unique_ptr<PacketReader> release_1_reader(MemoryAllowance& memory);

}  // namespace formats
RECFN_NAMESPACE_END
