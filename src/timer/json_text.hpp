// Hands text to the JSON parser byte by byte. The parser keeps whole tokens and knows no limits, so
// they are enforced here, on its way in.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "timer/json.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

// These say what is wrong with the text, and where. read_json adds which text it was.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};
/// The text has gone on for too long since the last value that the reader had a use for.
struct NothingToRead : std::exception {};

class JsonText {
 public:
  static constexpr std::uint64_t max_mib = 256;
  static constexpr std::uint64_t max_unused_mib = 4;

  explicit JsonText(const JsonSource& source) : source_(source) { check_size(source.known_size); }

  bool at_end() {
    if (piece_.empty() && !ended_) {
      piece_ = source_.next_piece();
      ended_ = piece_.empty();
      check_size(offset_ + piece_.size());
    }
    return ended_;
  }

  /// These two need a byte, so ask at_end first.
  char peek() const { return piece_.front(); }
  char take() {
    const char byte = piece_.front();
    // The parser would take a NUL for the end of the text, and stop at a byte order mark.
    if (offset_ == 0 && piece_.substr(0, 4).find('\0') != piece_.npos) {
      throw Damage("the text is UTF-16 or binary; save it as UTF-8");
    }
    piece_.remove_prefix(1);
    ++offset_;
    if (byte == '\0') throw Damage("byte " + std::to_string(offset_) + " is a NUL");
    if (byte == '\n') {
      ++line_;
      line_starts_ = {offset_, line_starts_[0], line_starts_[1]};
    }
    if (offset_ - used_up_to_ > max_unused_mib << 20) throw NothingToRead();
    return byte;
  }

  void mark_used() { used_up_to_ = offset_; }

  /// "line 2, column 7", for a byte that is one of the last two read, or for the end.
  std::string place_of(std::uint64_t offset) const {
    std::size_t back = 0;
    while (back + 1 < line_starts_.size() && line_starts_[back] > offset) ++back;
    return "line " + std::to_string(line_ - back) + ", column " +
           std::to_string(offset - line_starts_[back] + 1);
  }

 private:
  static void check_size(std::uint64_t bytes) {
    if (bytes > max_mib << 20) throw TooLarge("over " + std::to_string(max_mib) + " MiB");
  }

  const JsonSource& source_;
  std::string_view piece_;  // what is left of it
  bool ended_ = false;
  std::uint64_t offset_ = 0;
  std::uint64_t used_up_to_ = 0;
  std::uint64_t line_ = 1;
  std::array<std::uint64_t, 3> line_starts_{};  // this line's first
};

}  // namespace timing
RECFN_NAMESPACE_END
