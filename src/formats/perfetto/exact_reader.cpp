// Reads a Trace from its records, and its synchronous scopes from their slices.
#include <algorithm>

#include "formats/perfetto/exact_records.hpp"
#include "formats/perfetto/packet_reader.hpp"
#include "formats/perfetto/perfetto_fields.hpp"
#include "formats/reading/nesting.hpp"
#include "formats/reading/readers.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using std::chrono::nanoseconds;

class ExactReader final : public PacketReader {
 public:
  explicit ExactReader(MemoryAllowance& memory) : memory_(memory), decoder_(memory) {}

  void add(const Packet& packet) override {
    if (!packet.event.empty()) {
      // The events of the other sequence repeat records.
      if (thread_ != Trace::none && packet.sequence == sequence_) add_slice_edge(packet);
    } else if (packet.thread != Trace::none) {
      begin_thread(packet);
    } else {
      for (ProtobufFields record(packet.records); record.next();) add_record(record);
    }
  }

  Trace finish(bool cut) override {
    cut = cut || !open_.empty();
    end_thread();
    const exact::Counts found = exact::counts_of(trace_);
    const auto add_loss = [&](std::uint64_t& lost, std::uint64_t written, std::uint64_t read) {
      if (written <= read) return;
      lost += written - read;
      cut = true;
    };
    add_loss(trace_.lost.scopes, written_.scopes, found.scopes);
    add_loss(trace_.lost.events, written_.events, found.events);
    add_loss(trace_.lost.arguments, written_.arguments, found.arguments);
    if (cut) add_reason(trace_, cut_off_reason);
    return std::move(trace_);
  }

 private:
  struct OpenSlice {
    std::uint32_t position;
    std::uint32_t index;
    std::uint64_t begin;
  };

  void add_record(const ProtobufFields& record) {
    const auto add_to = [&](auto& table) {
      decoder_.get_message(record.bytes, memory_.append(table));
    };
    // clang-format off
    switch (record.number) {
      case exact::Records::trace: return decoder_.get_message(record.bytes, trace_);
      case exact::Records::counts: return decoder_.get_message(record.bytes, written_);
      case exact::Records::process: return add_to(trace_.processes);
      case exact::Records::thread: return add_thread(record.bytes);
      case exact::Records::site: return add_to(trace_.sites);
      case exact::Records::arguments: return add_to(trace_.arguments);
      case exact::Records::async_scope: return add_to(trace_.async_scopes);
      case exact::Records::flow: return add_to(trace_.flows);
      case exact::Records::instant: return add_to(trace_.instants);
      case exact::Records::counter: return add_to(trace_.counters);
      default: return;
    }
    // clang-format on
  }

  void add_thread(std::string_view message) {
    exact::ThreadRecord record;
    decoder_.get_message(message, record);
    // Before any slice is read, so that a file which is too large is refused at once.
    memory_.spend(record.scopes, sizeof(Trace::Scope));
    memory_.append(scope_counts_, std::min<std::uint64_t>(record.scopes, Trace::none));
    memory_.append(trace_.threads, {record.id, std::move(record.name), {}, record.process});
  }

  void begin_thread(const Packet& packet) {
    end_thread();
    if (packet.thread < next_thread_ || packet.thread >= trace_.threads.size()) {
      refuse_damaged("it has slices of a thread that it does not list");
    }
    thread_ = packet.thread;
    next_thread_ = thread_ + 1;
    sequence_ = packet.sequence;
    now_ = 0 - static_cast<std::uint64_t>(model::checked_time(trace_.origin));
    trace_.threads[thread_].scopes.reserve(scope_counts_[thread_]);
  }

  void add_slice_edge(const Packet& packet) {
    std::uint64_t type = 0;
    std::uint64_t name = 0;
    for (ProtobufFields field(packet.event); name == 0 && field.next();) {
      if (field.number == proto::TrackEvent::type) type = field.integer;
      if (field.number == proto::TrackEvent::name_iid) name = field.integer;
    }
    now_ += packet.timestamp;
    std::vector<Trace::Scope>& scopes = trace_.threads[thread_].scopes;
    if (type == proto::TrackEvent::slice_end && !open_.empty()) {
      // Until now, the duration was the difference from the slice's.
      nanoseconds& duration = scopes[open_.back().position].duration;
      duration = as_time(exact::bits_of(duration.count()) + now_ - open_.back().begin);
      open_.pop_back();
      return;
    }
    if (type != proto::TrackEvent::slice_begin || scopes.size() == scope_counts_[thread_]) {
      refuse_damaged("a thread's slices do not match its record");
    }
    const auto position = static_cast<std::uint32_t>(scopes.size());
    Trace::Scope& scope = scopes.emplace_back();
    scope.begin = as_time(now_);
    scope.site = static_cast<std::uint32_t>(name - 1);
    scope.parent = open_.empty() ? Trace::none : open_.back().index;
    scope.depth = static_cast<std::uint32_t>(open_.size());
    if (!packet.scope.empty()) decoder_.get_message(packet.scope, scope);
    if (packet.index != Trace::none) memory_.append(indices_, packet.index);
    open_.push_back({position, packet.index == Trace::none ? position : packet.index, now_});
  }

  void end_thread() {
    if (thread_ == Trace::none) return;
    std::vector<Trace::Scope>& scopes = trace_.threads[thread_].scopes;
    for (const OpenSlice& slice : open_) {
      Trace::Scope& scope = scopes[slice.position];
      scope.duration = as_time(now_ - slice.begin);
      scope.unfinished = scope.children_lost = true;
    }
    if (indices_.size() == scope_counts_[thread_]) {
      restore_order(scopes);
    } else if (!indices_.empty()) {
      // The thread was cut off, so its indices refer to scopes that are not there.
      for (Trace::Scope& scope : scopes) {
        scope.begin = nanoseconds(model::checked_time(scope.begin));
        scope.duration = nanoseconds(model::checked_time(scope.duration));
      }
      nest_scopes(scopes);
    }
    open_.clear();
    indices_.clear();
  }

  void restore_order(std::vector<Trace::Scope>& scopes) {
    for (std::uint32_t position = 0; position < indices_.size(); ++position) {
      for (std::uint32_t index = 0; (index = indices_[position]) != position;) {
        if (index >= indices_.size() || indices_[index] == index) {
          refuse_damaged("a thread's scopes have invalid indices");
        }
        std::swap(scopes[position], scopes[index]);
        std::swap(indices_[position], indices_[index]);
      }
    }
  }

  static nanoseconds as_time(std::uint64_t bits) {
    return nanoseconds(static_cast<std::int64_t>(bits));
  }

  MemoryAllowance& memory_;
  exact::Decoder decoder_;
  Trace trace_;
  exact::Counts written_;
  std::vector<std::uint64_t> scope_counts_;

  std::uint32_t thread_ = Trace::none;
  std::uint32_t next_thread_ = 0;
  std::uint64_t sequence_ = 0;
  /// Unsigned, so that no file can make it overflow.
  std::uint64_t now_ = 0;
  std::vector<OpenSlice> open_;
  std::vector<std::uint32_t> indices_;
};

}  // namespace

std::unique_ptr<PacketReader> exact_reader(MemoryAllowance& memory) {
  return std::make_unique<ExactReader>(memory);
}

}  // namespace formats
RECFN_NAMESPACE_END
