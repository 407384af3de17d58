// Reads a summary's JSON in one pass, and leaves any other file to `load_trace`.
#include <recfn/load.hpp>

#include <rapidjson/reader.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <memory>
#include <optional>

#include "base/attempt.hpp"
#include "base/text.hpp"
#include "formats/json/summary_fields.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// A stream for the parser, which ends early once the memory limit is used up.
class SummaryBytes {
 public:
  using Ch = char;

  SummaryBytes(std::FILE* file, std::size_t limit) : file_(file), limit_(limit) {
    refill();
    if (std::string_view(buffer_.data(), size_).substr(0, 3) == "\xEF\xBB\xBF") at_ = 3;
  }

  char Peek() const { return at_ < size_ ? buffer_[at_] : '\0'; }
  char Take() {
    const char byte = Peek();
    if (at_ < size_ && ++at_ == size_) refill();
    return byte;
  }
  std::size_t Tell() const { return before_ + at_; }
  // Only for parsing in place.
  char* PutBegin() { return nullptr; }
  void Put(char /*byte*/) {}
  std::size_t PutEnd(char* /*begin*/) { return 0; }

  /// Counts memory that the result takes beyond its text.
  void charge(std::size_t bytes) { charged_ += bytes; }
  bool over_limit() const { return Tell() + charged_ > limit_; }
  bool at_end() const { return at_ >= size_; }

 private:
  void refill() {
    before_ += size_;
    at_ = 0;
    size_ = over_limit() ? 0 : std::fread(buffer_.data(), 1, buffer_.size(), file_);
  }

  std::FILE* file_;
  std::size_t limit_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10);
  std::size_t size_ = 0;
  std::size_t at_ = 0;
  std::size_t before_ = 0;
  std::size_t charged_ = 0;
};

/// Depth 1 is the file's object, 2 the rows or the tree, 3 one of them, 4 a histogram, 5 a bucket.
class SummaryEvents
    : public RAPIDJSON_NAMESPACE::BaseReaderHandler<RAPIDJSON_NAMESPACE::UTF8<>, SummaryEvents> {
 public:
  explicit SummaryEvents(SummaryBytes& bytes) : bytes_(bytes) {}

  /// Whether the file has shown itself to be a summary.
  bool has_rows() const { return has_rows_; }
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
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    key_.assign(text, size);
    return has_rows_ || depth_ != 1 || key_ != "traceEvents";
  }

  bool StartObject() {
    if (in_histogram_) reject_histogram();
    return deepen();
  }
  bool EndObject(unsigned /*count*/) {
    if (--depth_ != 2 || list_ == List::none) return true;
    // A vector may have room for twice its elements.
    if (list_ == List::rows) {
      bytes_.charge(2 * sizeof(ScopeStats));
      summary_.rows.push_back(row_from(members_, std::exchange(histogram_, {})));
    } else {
      bytes_.charge(2 * sizeof(CallNode));
      summary_.tree.push_back(node_from(members_, summary_.tree.size()));
    }
    members_.clear();
    return !bytes_.over_limit();
  }

  bool StartArray() {
    if (depth_ == 0) return false;
    if (depth_ == 1) list_ = key_ == "rows" ? List::rows : key_ == "tree" ? List::tree : List::none;
    has_rows_ = has_rows_ || list_ == List::rows;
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
    if (++depth_ > 64) throw DamagedSummary("it is nested over 64 deep");
    return true;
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
      members[key_] = std::move(value);
    }
    return true;
  }

  // A bucket's least value has eight significant bits, so a double holds it exactly.
  void add_bucket() {
    if (pair_.size() != 2 || !(pair_[0] >= 0 && pair_[0] < 0x1p63 && pair_[1] >= 0))
      reject_histogram();
    histogram_.add(std::chrono::nanoseconds(static_cast<std::int64_t>(pair_[0])), pair_[1]);
    bytes_.charge(sizeof(Histogram::Bucket));
    pair_.clear();
  }

  SummaryBytes& bytes_;
  Summary summary_;
  JsonScalars facts_;
  JsonScalars members_;
  Histogram histogram_;
  std::vector<double> pair_;
  std::string key_;
  int depth_ = 0;
  List list_ = List::none;
  bool in_histogram_ = false;
  bool has_rows_ = false;
};

struct SummaryFileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::optional<Summary> read_if_summary(const std::filesystem::path& path,
                                       const LoadOptions& options) {
  // A pipe cannot be read twice. And `load_trace` tells why a file does not open.
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return std::nullopt;
  const std::unique_ptr<std::FILE, SummaryFileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) return std::nullopt;

  SummaryBytes bytes(file.get(), options.memory_limit);
  SummaryEvents events(bytes);
  std::string cause;
  try {
    const bool parsed = !RAPIDJSON_NAMESPACE::Reader().Parse(bytes, events).IsError();
    if (parsed && events.has_rows() && !bytes.over_limit()) return events.finish();
    cause = bytes.at_end() ? "the summary is cut off"
                           : "it is not JSON at byte " + std::to_string(bytes.Tell());
  } catch (const DamagedSummary& damage) {
    cause = events.place() + damage.what();
  }
  if (!events.has_rows()) return std::nullopt;

  const std::string start = "recfn: cannot load '" + base::printable(path.native()) + "'";
  if (std::ferror(file.get()) != 0) throw std::system_error(EIO, std::generic_category(), start);
  if (bytes.over_limit()) {
    throw std::system_error(EFBIG, std::generic_category(),
                            start + ": it passes the memory limit of " +
                                std::to_string(options.memory_limit) + " bytes");
  }
  throw std::system_error(EBADMSG, std::generic_category(), start + ": " + cause);
}

}  // namespace
}  // namespace formats

std::variant<Trace, Summary> load(const std::filesystem::path& path, const LoadOptions& options) {
  if (std::optional<Summary> summary = formats::read_if_summary(path, options))
    return std::move(*summary);
  return load_trace(path, options);
}

Summary load_summary(const std::filesystem::path& path, const LoadOptions& options) {
  std::optional<Summary> summary = formats::read_if_summary(path, options);
  return summary ? std::move(*summary) : summarize(load_trace(path, options));
}

Summary load_summary(const std::filesystem::path& path, std::error_code& error) noexcept {
  Summary summary;
  error = base::attempt([&] { summary = load_summary(path); });
  return summary;
}

RECFN_NAMESPACE_END
