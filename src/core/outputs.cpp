// Outputs are copied into the frame, since what they point to may be gone by the end of the scope.
#include <algorithm>
#include <cstring>
#include <new>

#include "core/failures.hpp"
#include "core/frame.hpp"
#include "core/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

std::uint32_t flags_in_effect(const Frame& frame) noexcept {
  if ((frame.chosen_in() & Frame::general) != 0) return frame.flags;
  // The quick path copies no flags. If the record has been reused, the outputs reach nobody.
  const Record* record = frame.first.record.load(std::memory_order_relaxed);
  return record != nullptr ? record->flags.load(std::memory_order_relaxed) : 0;
}

class OutputRoom {
 public:
  explicit OutputRoom(Frame& frame) noexcept
      : bytes_(frame.chunk->outputs(frame.index).bytes), used_(frame.output_bytes) {}

  std::size_t left() const noexcept { return limits::output_bytes - used_; }
  bool cut() const noexcept { return cut_; }

  std::string_view copy(std::string_view text) noexcept {
    const std::string_view kept = cut_text(text, left());
    cut_ |= kept.size() < text.size();
    char* place = take(kept.size());
    return {place, kept.copy(place, kept.size())};
  }

  IntList copy(IntList list) noexcept {
    take((8 - used_ % 8) % 8);
    const std::size_t size = std::min(list.size(), left() / 8);
    cut_ |= size < list.size();
    auto* items = reinterpret_cast<std::int64_t*>(take(size * 8));
    for (std::size_t i = 0; i < size; ++i) items[i] = list[i];
    return {items, size};
  }

 private:
  char* take(std::size_t size) noexcept {
    return bytes_ + std::exchange(used_, static_cast<std::uint16_t>(used_ + size));
  }

  char* bytes_;
  std::uint16_t& used_;
  bool cut_ = false;
};

}  // namespace

bool wants_outputs(const Frame* frame) noexcept {
  return (flags_in_effect(*frame) & wants_output_values) != 0;
}

void add_output(Frame* frame, std::string_view key, Value value) noexcept {
  if (!wants_outputs(frame)) return;
  OutputRoom room(*frame);
  if (frame->output_count == limits::outputs || key.size() > room.left()) {
    return note(Failure::output_truncated);
  }
  if ((frame->chosen_in() & Frame::general) == 0) {
    frame->flags = frame->first.flags = wants_output_values;
    frame->first.weight = frame->call.weight();
    frame->epoch.store(frame->chosen_in() | Frame::general, std::memory_order_relaxed);
  }

  frame->is_personal = true;
  Argument output{room.copy(key), value};
  if (value.type() == ValueType::string) output.value = room.copy(value.as_string());
  if (value.type() == ValueType::list) output.value = room.copy(value.as_list());
  new (&frame->chunk->outputs(frame->index).items[frame->output_count++]) Argument(output);
  if (room.cut()) note(Failure::output_truncated);
}

}  // namespace detail
RECFN_NAMESPACE_END
