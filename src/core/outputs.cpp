// Outputs are copied into the frame, since what they point to may be gone by the end of the scope.
#include <algorithm>
#include <cstring>
#include <utility>

#include "base/utf8.hpp"
#include "core/failures.hpp"
#include "core/frame.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

class OutputRoom {
 public:
  explicit OutputRoom(Frame& frame) noexcept
      : bytes_(frame.copies->output_bytes), used_(frame.output_bytes) {}

  std::size_t left() const noexcept { return limits::output_bytes - used_; }
  bool cut() const noexcept { return cut_; }

  std::string_view copy(std::string_view text) noexcept {
    const std::string_view kept = base::cut_text(text, left());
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

}  // namespace detail
RECFN_NAMESPACE_END

using namespace recfn::detail;

int recfn_wants_outputs(const recfn_frame* frame) noexcept {
  return frame->any_owed(
      [](const StartedObserver& observer) { return (observer.flags & wants_output_values) != 0; });
}

void recfn_add_output(recfn_frame* frame, recfn_value abi_key, recfn_value abi_value) noexcept {
  using recfn::Value;
  if (recfn_wants_outputs(frame) == 0) return;
  const std::string_view key = Value::from_abi(abi_key).as_string();
  const Value value = Value::from_abi(abi_value);
  OutputRoom room(*frame);
  if (frame->output_count == recfn::limits::outputs || key.size() > room.left()) {
    return note(Failure::output_truncated);
  }
  frame->set_per_observer();

  recfn::Argument& output = frame->copies->outputs[frame->output_count++] = {room.copy(key), value};
  if (value.type() == recfn::ValueType::string) output.value = room.copy(value.as_string());
  if (value.type() == recfn::ValueType::list) output.value = room.copy(value.as_list());
  if (room.cut()) note(Failure::output_truncated);
}
