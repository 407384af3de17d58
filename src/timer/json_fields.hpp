// Values that a reader has taken from JSON, with checks whose messages say where the value was.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include "timer/json_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

// Arrays and objects of this type are always empty here.
using Json = nlohmann::json;

inline constexpr std::size_t max_measurements = 250'000;

/// Call it before each new measurement.
inline void check_room(std::size_t measurements) {
  if (measurements == max_measurements) {
    throw TooLarge("over " + std::to_string(max_measurements) + " measurements");
  }
}

// A value with the path that leads to it, such as "measurements[2].label".
class JsonNode {
 public:
  JsonNode(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  [[noreturn]] void expected(const std::string& what) const {
    constexpr std::size_t longest_quote = 60;
    const std::string found = value_->is_structured() ? std::string("an ") + value_->type_name()
                                                      : value_->dump().substr(0, longest_quote);
    throw Damage((path_.empty() ? "the top level" : path_) + " must be " + what + ", not " + found);
  }

  void require_object() const {
    if (!value_->is_object()) expected("an object");
  }

  void require_array() const {
    if (!value_->is_array()) expected("an array");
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
  const Json* value_;
  std::string path_;
};

// The known fields of one object.
class JsonFields {
 public:
  JsonFields(std::initializer_list<const char*> keys) {
    for (const char* key : keys) values_.emplace(key, std::nullopt);
  }

  /// `prefix` comes before each key in a path.
  void restart(std::string prefix) {
    prefix_ = std::move(prefix);
    for (auto& entry : values_) entry.second.reset();
  }

  /// Returns whether the key is known.
  bool set(const std::string& key, Json value) {
    const auto found = values_.find(key);
    if (found == values_.end()) return false;
    if (found->second) throw Damage("the key \"" + key + "\" appears twice in one object");
    found->second = std::move(value);
    return true;
  }

  /// Whether the key is known, and has no value yet.
  bool lacks(const std::string& key) const { return values_.count(key) != 0 && !has(key); }
  bool has(const std::string& key) const { return values_.at(key).has_value(); }
  std::string path_to(const std::string& key) const { return prefix_ + key; }

  const Json& require(const std::string& key) const {
    const std::optional<Json>& value = values_.at(key);
    if (!value) throw Damage(path_to(key) + " is missing");
    return *value;
  }

  JsonNode at(const std::string& key) const { return {require(key), path_to(key)}; }

 private:
  std::string prefix_;
  std::map<std::string, std::optional<Json>> values_;
};

}  // namespace timing
RECFN_NAMESPACE_END
