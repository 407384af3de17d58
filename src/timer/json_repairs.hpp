// Google Benchmark's output is not always JSON: it writes NaN and Infinity bare, and copies any
// byte of a name or a label. While it is on, this class makes them valid on their way to the
// parser.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "timer/json_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

class RepairedText {
 public:
  /// Single-pass. It is only ever compared with the end.
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    char operator*() const { return text->ready_[text->next_]; }
    Iterator& operator++() {
      ++text->next_;
      return *this;
    }
    bool operator==(const Iterator&) const { return text->at_end(); }
    bool operator!=(const Iterator&) const { return !text->at_end(); }

    RepairedText* text;
  };

  explicit RepairedText(JsonText& text) : text_(text) {}

  Iterator iterator() { return {this}; }
  /// Call it only between tokens.
  void turn_on(bool on) { on_ = on; }

  /// Where a byte that the parser has just read is in the original text.
  std::uint64_t offset_of(std::uint64_t position) const {
    return position > added_ ? position - added_ : 0;
  }

 private:
  bool at_end() {
    if (next_ < ready_.size()) return false;
    if (text_.at_end()) return true;
    next_ = 0;
    ready_.clear();
    ready_ += text_.take();
    if (on_) in_string_ ? repair_in_string() : repair_between_strings();
    return false;
  }

  void repair_in_string() {
    const auto byte = static_cast<unsigned char>(ready_[0]);
    if (byte == '"') {
      in_string_ = false;
    } else if (byte == '\\') {
      if (!text_.at_end()) ready_ += text_.take();
    } else if (byte >= 0x80) {
      take_while([](unsigned char next) { return next >= 0x80; });
      replace_with(base::valid_utf8(ready_));
    } else if (byte < ' ' && byte != '\n') {
      constexpr std::string_view digits = "0123456789abcdef";
      replace_with({'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]});
    }
  }

  void repair_between_strings() {
    in_string_ = ready_[0] == '"';
    if (ready_[0] != '-' && ready_[0] != 'N' && ready_[0] != 'I') return;
    take_while([](unsigned char next) { return (next | 0x20) >= 'a' && (next | 0x20) <= 'z'; });
    const std::string_view word = std::string_view(ready_).substr(ready_[0] == '-' ? 1 : 0);
    if (word == "NaN" || word == "Infinity") replace_with('"' + ready_ + '"');
  }

  void take_while(bool (*belongs)(unsigned char)) {
    while (!text_.at_end() && belongs(static_cast<unsigned char>(text_.peek())))
      ready_ += text_.take();
  }

  /// `repaired` is never shorter.
  void replace_with(std::string repaired) {
    added_ += repaired.size() - ready_.size();
    ready_ = std::move(repaired);
  }

  JsonText& text_;
  bool on_ = false;
  bool in_string_ = false;
  std::string ready_;
  std::size_t next_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace timing
RECFN_NAMESPACE_END
