// Reads a summary's JSON in one pass, and leaves any other file to the readers of traces.
#include <recfn/load.hpp>

#include <cmath>
#include <optional>

#include "base/text.hpp"
#include "formats/chrome_json/json_stream.hpp"
#include "formats/json/summary_fields.hpp"
#include "formats/reading/readers.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// Stops the parser at the key of the file's object that tells a summary from a trace.
struct SummaryDetector
    : recfn_rapidjson::BaseReaderHandler<recfn_rapidjson::UTF8<>, SummaryDetector> {
  bool StartObject() { return ++depth < deepest_json; }
  bool StartArray() { return depth != 0 && StartObject(); }
  bool EndObject(unsigned /*count*/) { return --depth != 0; }
  bool EndArray(unsigned count) { return EndObject(count); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    const std::string_view key(text, size);
    has_rows = depth == 1 && key == "rows";
    return !has_rows && (depth != 1 || key != "traceEvents");
  }

  std::size_t depth = 0;
  bool has_rows = false;
};

/// Depth 1 is the file's object, 2 the rows or the tree, 3 one of them, 4 a histogram, 5 a bucket.
class SummaryEvents {
 public:
  explicit SummaryEvents(MemoryAllowance& memory) : memory_(memory) {}

  /// For JsonStream.
  bool advanced = false;

  std::string place() const {
    if (list_ == List::none) return "";
    return list_ == List::rows ? "rows[" + std::to_string(summary_.rows.size()) + "]: "
                               : "tree[" + std::to_string(summary_.tree.size()) + "]: ";
  }
  Summary finish() {
    take_summary_facts(facts_, summary_);
    summary_.sort();
    return std::move(summary_);
  }

  bool Null() { return scalar({}); }
  bool Bool(bool value) { return scalar(value); }
  bool Int(int value) { return Double(value); }
  bool Int64(std::int64_t value) { return Double(static_cast<double>(value)); }
  bool Uint(unsigned value) { return Uint64(value); }
  bool Uint64(std::uint64_t value) { return scalar(value); }
  // Tools that rewrite JSON may spell 1000 as 1000.0 or 1e3.
  bool Double(double value) {
    const bool is_whole = value >= 0 && value < 0x1p64 && value == std::floor(value);
    return is_whole ? Uint64(static_cast<std::uint64_t>(value)) : scalar(value);
  }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return scalar(std::string(text, size));
  }
  bool RawNumber(const char* /*text*/, unsigned /*size*/, bool /*copy*/) { return false; }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    key_.assign(text, size);
    return advanced = true;
  }

  bool StartObject() {
    if (in_histogram_) reject_histogram();
    return deepen();
  }
  bool EndObject(unsigned /*count*/) {
    if (--depth_ != 2 || list_ == List::none) return true;
    if (list_ == List::rows) {
      memory_.append(summary_.rows, row_from(members_, std::exchange(histogram_, {})));
    } else {
      memory_.append(summary_.tree, node_from(members_, summary_.tree.size()));
    }
    members_.clear();
    return true;
  }

  bool StartArray() {
    if (depth_ == 1) list_ = key_ == "rows" ? List::rows : key_ == "tree" ? List::tree : List::none;
    if (depth_ == 2 && list_ != List::none) throw DamagedSummary("it must be an object");
    if (depth_ == 3) in_histogram_ = list_ == List::rows && key_ == "histogram";
    if (depth_ == 5 && in_histogram_) reject_histogram();
    return deepen();
  }
  bool EndArray(unsigned /*count*/) {
    --depth_;
    if (depth_ == 1) list_ = List::none;
    if (depth_ == 3) in_histogram_ = false;
    if (depth_ == 4 && in_histogram_) add_bucket();
    return true;
  }

 private:
  enum class List : std::uint8_t { none, rows, tree };

  [[noreturn]] static void reject_histogram() {
    throw DamagedSummary("histogram must be pairs of a time and a count");
  }

  bool deepen() {
    if (++depth_ > deepest_json) throw DamagedSummary("it is nested too deeply");
    return advanced = true;
  }

  bool scalar(JsonScalar value) {
    if (in_histogram_) {
      const auto* whole = std::get_if<std::uint64_t>(&value);
      const auto* real = std::get_if<double>(&value);
      if (depth_ != 5 || pair_.size() == 2 || (whole == nullptr && real == nullptr))
        reject_histogram();
      pair_.push_back(whole != nullptr ? static_cast<double>(*whole) : *real);
    } else if (depth_ == 2 && list_ != List::none) {
      throw DamagedSummary("it must be an object");
    } else if (depth_ == 1 || (depth_ == 3 && list_ != List::none)) {
      JsonScalars& members = depth_ == 1 ? facts_ : members_;
      if (members.size() == 1000) throw DamagedSummary("an object has over 1000 members");
      const auto* text = std::get_if<std::string>(&value);
      memory_.spend(key_.size() + (text != nullptr ? text->size() : 0));
      members[key_] = std::move(value);
    }
    return advanced = true;
  }

  // A bucket's least value has eight significant bits, so a double holds it exactly.
  void add_bucket() {
    if (pair_.size() != 2 || !(pair_[0] >= 0 && pair_[0] < 0x1p63 && pair_[1] >= 0))
      reject_histogram();
    histogram_.add(std::chrono::nanoseconds(static_cast<std::int64_t>(pair_[0])), pair_[1]);
    memory_.spend(sizeof(Histogram::Bucket));
    pair_.clear();
  }

  MemoryAllowance& memory_;
  Summary summary_;
  JsonScalars facts_;
  JsonScalars members_;
  Histogram histogram_;
  std::vector<double> pair_;
  std::string key_;
  std::size_t depth_ = 0;
  List list_ = List::none;
  bool in_histogram_ = false;
};

// Only a few short members come before the rows, even if a tool has sorted the keys.
bool holds_summary(Input& input) {
  constexpr std::size_t enough = 16 << 10;
  const std::string head(input.peek(enough).substr(0, enough));
  recfn_rapidjson::StringStream stream(head.c_str());
  SummaryDetector detector;
  JsonParser().Parse<recfn_rapidjson::kParseNanAndInfFlag>(stream, detector);
  return detector.has_rows;
}

Summary read_summary(Input& input, MemoryAllowance& memory) {
  SummaryEvents events(memory);
  JsonStream stream(input, events.advanced);
  try {
    const recfn_rapidjson::ParseResult result = JsonParser().Parse(stream, events);
    if (!result.IsError()) return events.finish();
    refuse_damaged(stream.is_exhausted()
                       ? "the summary is cut off"
                       : "it is not JSON at byte " + std::to_string(result.Offset()));
  } catch (const DamagedSummary& damage) {
    refuse_damaged(events.place() + damage.what());
  }
}

}  // namespace

std::optional<Summary> read_summary_json(Input& input, MemoryAllowance& memory) {
  if (!holds_summary(input)) return std::nullopt;
  return read_summary(input, memory);
}

}  // namespace formats
RECFN_NAMESPACE_END
