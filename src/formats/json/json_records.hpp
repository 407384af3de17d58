// Writes the members of JSON objects, for summaries and their differences.
#pragma once

#include "base/text.hpp"
#include "formats/records.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Raised only when a key changes its meaning, since readers skip the keys that they do not know.
inline constexpr std::uint64_t summary_json_version = 1;

class JsonRecords final : public RecordWriter {
 public:
  explicit JsonRecords(std::string& out) : out_(out) {}

  void text(const char* key, const std::string& value) override {
    base::append_json_string(member(key), value);
  }
  void flag(const char* key, bool value) override { member(key) += value ? "true" : "false"; }
  void count(const char* key, std::optional<std::uint64_t> value) override {
    member(key) += value ? std::to_string(*value) : "null";
  }
  void time(const char* key, std::optional<std::chrono::nanoseconds> value) override {
    member(key) += value ? std::to_string(value->count()) : "null";
  }
  void share(const char* key, double value) override {
    base::append_json_double(member(key), value);
  }

  /// Writes the key, and returns the text to append its value to.
  std::string& member(const char* key) {
    if (!out_.empty() && out_.back() != '{') out_ += ',';
    base::append_json_string(out_, key);
    return out_ += ':';
  }

 private:
  std::string& out_;
};

}  // namespace formats
RECFN_NAMESPACE_END
