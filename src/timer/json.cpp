// The stored form of measurements. Files outlive releases: a new field must be optional, and any
// other change needs a new version number, with the older ones still read.
#include "timer/json.hpp"

#include <cmath>
#include <limits>
#include <set>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include <recfn/timer/files.hpp>

#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "recfn-measurements";
constexpr int format_version = 1;

// What is wrong with the text, and where. read_json adds which text it was.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A value with the path that leads to it, such as "measurements[2].label".
class Node {
 public:
  Node(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  [[noreturn]] void expected(const std::string& what) const {
    constexpr std::size_t longest_quote = 60;
    const std::string found = value_->is_structured() ? std::string("an ") + value_->type_name()
                                                      : value_->dump().substr(0, longest_quote);
    throw Damage((path_.empty() ? "the top level" : path_) + " must be " + what + ", not " + found);
  }

  const std::string& path() const { return path_; }

  std::optional<Node> find(const std::string& key) const {
    if (!value_->is_object()) expected("an object");
    const auto found = value_->find(key);
    if (found == value_->end()) return std::nullopt;
    return Node(*found, path_to(key));
  }

  Node at(const std::string& key) const {
    std::optional<Node> found = find(key);
    if (!found) throw Damage(path_to(key) + " is missing");
    return std::move(*found);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    if (!value_->is_array()) expected("an array");
    for (std::size_t i = 0; i < value_->size(); ++i) {
      visit(Node((*value_)[i], path_ + '[' + std::to_string(i) + ']'));
    }
  }

  std::string text() const {
    if (!value_->is_string()) expected("a string");
    return value_->get<std::string>();
  }

  bool boolean() const {
    if (!value_->is_boolean()) expected("true or false");
    return value_->get<bool>();
  }

  double number() const {
    if (!value_->is_number()) expected("a number");
    return value_->get<double>();
  }

  // Tools that rewrite JSON may spell 1000 as 1000.0 or 1e3.
  template <class Integer>
  Integer count() const {
    constexpr Integer most = std::numeric_limits<Integer>::max();
    if (value_->is_number_unsigned()) {
      const auto exact = value_->get<std::uint64_t>();
      if (exact >= 1 && exact <= static_cast<std::uint64_t>(most))
        return static_cast<Integer>(exact);
    } else if (const double real = number();
               real >= 1 && real < static_cast<double>(most) && real == std::floor(real)) {
      return static_cast<Integer>(real);
    }
    expected("a whole number from 1 to " + std::to_string(most));
  }

 private:
  std::string path_to(const std::string& key) const {
    return path_.empty() ? key : path_ + '.' + key;
  }

  const Json* value_;
  std::string path_;
};

StopReason read_stop_reason(const Node& node) {
  for (const StopReason reason :
       {StopReason::none, StopReason::completed, StopReason::converged, StopReason::time_limit,
        StopReason::block_limit, StopReason::unmeasurable}) {
    if (node.text() == to_string(reason)) return reason;
  }
  node.expected("the name of a stop reason");
}

// Every field is required: a default for a misspelt label would merge tasks without a word.
Measurement read_measurement(const Node& node) {
  TaskSpec task{node.at("label").text(),         node.at("sub_label").text(),
                node.at("description").text(),   node.at("env").text(),
                node.at("threads").count<int>(), node.at("items").number(),
                node.at("bytes").number()};
  const auto number_per_run = node.at("number_per_run").count<std::int64_t>();
  const StopReason reason = read_stop_reason(node.at("stop_reason"));
  const bool optimized = node.at("optimized").boolean();
  std::vector<Seconds> times;
  node.at("block_times").for_each([&times](const Node& time) {
    times.emplace_back(time.number());
  });
  try {
    return {number_per_run, std::move(times), std::move(task), reason, optimized};
  } catch (const std::invalid_argument& error) {
    // The message starts with "recfn: " and the name of the field.
    const std::string message = error.what();
    throw Damage(node.path() + '.' + message.substr(message.find(' ') + 1));
  }
}

std::vector<Measurement> read_document(const Node& root) {
  const Node format = root.at("format");
  if (format.text() != format_name) format.expected('"' + std::string(format_name) + '"');
  if (const int version = root.at("version").count<int>(); version > format_version) {
    throw Damage("version " + std::to_string(version) +
                 " needs a newer recfn; this one reads up to " + std::to_string(format_version));
  }
  std::vector<Measurement> measurements;
  root.at("measurements").for_each([&](const Node& node) {
    measurements.push_back(read_measurement(node));
  });
  return measurements;
}

// A first pass that builds nothing. It gives every fault a line and a column, and refuses repeated
// keys, of which the parser would silently keep the last.
class SyntaxCheck : public nlohmann::json_sax<Json> {
 public:
  explicit SyntaxCheck(std::string_view text) : text_(text) {}

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t) override { return open(); }
  bool start_object(std::size_t) override { return open(); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second)
      throw Damage("the key \"" + name + "\" appears twice in one object");
    return true;
  }

  bool parse_error(std::size_t position, const std::string&,
                   const Json::exception& error) override {
    const std::string_view before = text_.substr(0, std::max<std::size_t>(position, 1) - 1);
    const std::string message = error.what();
    // The library's message opens with its own code, and sometimes with the position.
    const std::size_t dash = message.find(" - ");
    const std::string cause =
        message.substr(dash != message.npos ? dash + 3 : message.find("] ") + 2, 200);
    throw Damage("line " + std::to_string(1 + std::count(before.begin(), before.end(), '\n')) +
                 ", column " + std::to_string(before.size() - (before.rfind('\n') + 1) + 1) + ": " +
                 cause);
  }

 private:
  bool open() {
    constexpr std::size_t deepest = 64;
    if (keys_.size() == deepest) throw Damage("values are nested more than 64 deep");
    keys_.emplace_back();
    return true;
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  std::string_view text_;
  std::vector<std::set<std::string>> keys_;
};

Json write_measurement(const Measurement& measurement) {
  const TaskSpec& task = measurement.task();
  Json json;
  json["label"] = task.label;
  json["sub_label"] = task.sub_label;
  json["description"] = task.description;
  json["env"] = task.env;
  json["threads"] = task.threads;
  json["items"] = task.items;
  json["bytes"] = task.bytes;
  json["stop_reason"] = std::string(to_string(measurement.stop_reason()));
  json["optimized"] = measurement.optimized();
  json["number_per_run"] = measurement.number_per_run();
  Json& times = json["block_times"];
  for (const Seconds time : measurement.block_times()) times.push_back(time.count());
  return json;
}

}  // namespace

std::vector<Measurement> read_json(std::string_view text, std::string_view source) {
  try {
    if (const std::size_t nul = text.find('\0'); nul != text.npos) {
      // The parser would take it for the end of the text.
      throw Damage(nul < 4 ? "the text is UTF-16 or binary; save it as UTF-8"
                           : "byte " + std::to_string(nul + 1) + " is a NUL");
    }
    SyntaxCheck check(text);
    Json::sax_parse(text, &check);
    return read_document(Node(Json::parse(text), ""));
  } catch (const Damage& damage) {
    throw std::invalid_argument(printable("recfn: " + std::string(source) + ": " + damage.what()));
  }
}

}  // namespace timing

std::string to_json(const Compare& compare) {
  // One measurement a line keeps a stored baseline small, and its differences readable.
  std::string text = "{\"format\":\"" + std::string(timing::format_name) +
                     "\",\"version\":" + std::to_string(timing::format_version) +
                     ",\"measurements\":[";
  const char* separator = "\n";
  for (const Measurement& measurement : compare.measurements()) {
    text += std::exchange(separator, ",\n");
    text += timing::write_measurement(measurement)
                .dump(-1, ' ', true, timing::Json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

RECFN_NAMESPACE_END
