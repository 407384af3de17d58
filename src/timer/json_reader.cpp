// Reads the stored form, or Google Benchmark's, in one pass, and keeps only what goes into the
// result. A whole document in memory would be many times its text, and the JSON library aborts if
// memory runs out as it frees one.
#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "timer/google_results.hpp"
#include "timer/json.hpp"
#include "timer/json_fields.hpp"
#include "timer/json_repairs.hpp"
#include "timer/json_text.hpp"
#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr std::size_t max_samples = 20'000'000;
constexpr std::size_t max_depth = 64;

StopReason read_stop_reason(const JsonNode& node) {
  for (const StopReason reason :
       {StopReason::none, StopReason::completed, StopReason::converged, StopReason::time_limit,
        StopReason::block_limit, StopReason::unmeasurable}) {
    if (node.text() == to_string(reason)) return reason;
  }
  node.expected("the name of a stop reason");
}

// Every field of release 1.0 is required: a default for a misspelt label would merge tasks without
// a word.
Measurement read_measurement(const JsonFields& fields, std::vector<Seconds> times) {
  TaskSpec task{fields.at("label").text(),         fields.at("sub_label").text(),
                fields.at("description").text(),   fields.at("env").text(),
                fields.at("threads").count<int>(), fields.at("items").number(),
                fields.at("bytes").number()};
  const auto number_per_run = fields.at("number_per_run").count<std::int64_t>();
  const StopReason reason = read_stop_reason(fields.at("stop_reason"));
  const bool optimized = fields.at("optimized").boolean();
  fields.at("block_times").require_array();
  std::optional<Allocations> allocations;
  if (fields.has("allocations"))
    allocations = {fields.at("allocations").number(), fields.at("allocated_bytes").number()};
  times.shrink_to_fit();
  try {
    Measurement measurement(number_per_run, std::move(times), std::move(task), reason, optimized);
    return allocations ? measurement.with_allocations(allocations) : std::move(measurement);
  } catch (const std::invalid_argument& error) {
    // The message starts with "recfn: " and the name of the field.
    const std::string message = error.what();
    throw Damage(fields.path_to(message.substr(message.find(' ') + 1)));
  }
}

// Takes the parser's events. Damage to a measurement is held back while the text is read a little
// further, since a syntax error, another format or a newer version is the better explanation.
class Reader final : public nlohmann::json_sax<Json> {
 public:
  explicit Reader(const JsonSource& source) : text_(source), google_(source.path) {}

  std::vector<Measurement> read() {
    try {
      Json::sax_parse(repaired_.iterator(), repaired_.iterator(), this);
    } catch (const NothingToRead&) {
      if (held_damage_) throw Damage(*held_damage_);
      const std::string limit = std::to_string(JsonText::max_unused_mib) + " MiB";
      throw Damage(root_.has("format") || google_.was_found()
                       ? "a string, unknown fields or white space go on for over " + limit
                       : "not a file of measurements: " + limit + " of it have no \"format\"");
    }
    if (held_damage_) throw Damage(*held_damage_);
    if (!root_.has("format") && google_.was_found()) return google_.measurements();
    for (const char* key : {"format", "version"}) root_.require(key);
    root_.at("measurements").require_array();
    return std::move(measurements_);
  }

  bool null() override { return take(nullptr); }
  bool boolean(bool value) override { return take(value); }
  bool number_integer(number_integer_t value) override { return take(value); }
  bool number_unsigned(number_unsigned_t value) override { return take(value); }
  bool number_float(number_float_t value, const string_t&) override { return take(value); }
  bool string(string_t& value) override { return take(value); }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t) override { return open(Json::array()); }
  bool start_object(std::size_t) override { return open(Json::object()); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }

  bool key(string_t& name) override {
    key_ = name;
    if (depth_ == in_root) {
      in_google_field_ = !root_.has("format") && GoogleResults::reads(name);
      repaired_.turn_on(in_google_field_);
    }
    return true;
  }

  bool parse_error(std::size_t position, const std::string&,
                   const Json::exception& error) override {
    const std::string message = error.what();
    // The library's message opens with its own code, and sometimes with the position.
    const std::size_t dash = message.find(" - ");
    const std::string cause =
        message.substr(dash != message.npos ? dash + 3 : message.find("] ") + 2, 200);
    throw Damage(text_.place_of(repaired_.offset_of(std::max<std::size_t>(position, 1) - 1)) +
                 ": " + cause);
  }

 private:
  // The innermost array or object of the format that is open. Its number is its depth.
  enum Level : std::size_t { outside, in_root, in_measurements, in_measurement, in_block_times };

  bool take(Json value) {
    if (in_google_field_) {
      if (google_.take(depth_, key_, std::move(value))) text_.mark_used();
      return true;
    }
    if (depth_ != level_) return true;
    if (level_ == in_root) {
      take_root_field(std::move(value));
    } else {
      holding_damage([&] { take_content(std::move(value)); });
    }
    return true;
  }

  bool open(Json empty) {
    if (depth_ == max_depth) {
      throw Damage("values are nested more than " + std::to_string(max_depth) + " deep");
    }
    take(std::move(empty));
    ++depth_;
    return true;
  }

  bool close() {
    if (in_google_field_) google_.close(depth_);
    if (depth_-- != level_) return true;
    if (level_ == in_measurement) {
      holding_damage(
          [&] { measurements_.push_back(read_measurement(fields_, std::exchange(times_, {}))); });
    }
    level_ = static_cast<Level>(depth_);
    return true;
  }

  template <class Step>
  void holding_damage(const Step& step) {
    if (held_damage_) return;
    try {
      step();
    } catch (const Damage& damage) {
      held_damage_ = damage.what();
    }
  }

  void take_root_field(Json value) {
    if (key_ == "measurements" && value.is_array()) level_ = in_measurements;
    if (!root_.set(key_, std::move(value))) return;
    text_.mark_used();
    if (!root_.has("format")) return;
    const JsonNode format = root_.at("format");
    if (format.text() != format_name) format.expected('"' + std::string(format_name) + '"');
    if (!root_.has("version")) return;
    if (const int version = root_.at("version").count<int>(); version > format_version) {
      throw Damage("version " + std::to_string(version) +
                   " needs a newer recfn; this one reads up to " + std::to_string(format_version));
    }
  }

  void take_content(Json value) {
    if (level_ == outside) {
      JsonNode(value, "").require_object();
      level_ = in_root;
    } else if (level_ == in_measurements) {
      start_measurement(value);
    } else if (level_ == in_measurement) {
      const bool opens_times = key_ == "block_times" && value.is_array();
      if (!fields_.set(key_, std::move(value))) return;
      if (opens_times) level_ = in_block_times;
    } else {
      take_time(value);
    }
    text_.mark_used();
  }

  void start_measurement(const Json& value) {
    check_room(measurements_.size());
    const std::string path = "measurements[" + std::to_string(measurements_.size()) + ']';
    JsonNode(value, path).require_object();
    fields_.restart(path + '.');
    level_ = in_measurement;
  }

  void take_time(const Json& value) {
    if (!value.is_number()) {
      JsonNode(value, fields_.path_to("block_times[" + std::to_string(times_.size()) + ']'))
          .expected("a number");
    }
    if (++samples_ > max_samples) {
      throw TooLarge("over " + std::to_string(max_samples) + " block times");
    }
    times_.emplace_back(value.get<double>());
  }

  JsonText text_;
  RepairedText repaired_{text_};
  GoogleResults google_;
  bool in_google_field_ = false;
  std::size_t depth_ = 0;
  Level level_ = outside;
  std::string key_;
  JsonFields root_{"format", "version", "measurements"};
  JsonFields fields_{"label",       "sub_label",   "description",    "env",       "threads",
                     "items",       "bytes",       "stop_reason",    "optimized", "number_per_run",
                     "block_times", "allocations", "allocated_bytes"};
  std::vector<Seconds> times_;
  std::size_t samples_ = 0;
  std::vector<Measurement> measurements_;
  std::optional<std::string> held_damage_;
};

}  // namespace

std::vector<Measurement> read_json(const JsonSource& source) {
  const auto message = [&source](const char* cause) {
    return printable("recfn: " + std::string(source.name) + ": " + cause);
  };
  try {
    return Reader(source).read();
  } catch (const Damage& damage) {
    throw std::invalid_argument(message(damage.what()));
  } catch (const TooLarge& excess) {
    throw std::system_error(std::make_error_code(std::errc::file_too_large),
                            message(excess.what()));
  } catch (const std::bad_alloc&) {
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory),
                            message("its measurements do not fit"));
  }
}

}  // namespace timing
RECFN_NAMESPACE_END
