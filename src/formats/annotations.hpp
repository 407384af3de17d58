// The keys and values that a viewer shows beside an event, the same in every format.
#pragma once

#include <recfn/trace.hpp>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Inputs, then outputs, then recfn's own remarks, then the measures. Keys are valid UTF-8 and
/// distinct, as viewers keep one value for each: a second `key` becomes `key#2`.
class Annotations {
 public:
  struct Entry {
    std::string key;
    const Trace::Value* value;
  };

  explicit Annotations(const Trace& trace)
      : trace_(trace), has_measures_(!trace.measures.empty()) {}

  /// A quick test that spares most scopes the call to `of`.
  bool is_plain(const Trace::Scope& scope, bool stretched) const {
    return scope.arguments == Trace::none && scope.weight == 1 && !scope.unfinished &&
           !scope.exception && !stretched && !has_measures_;
  }

  /// The result lasts until the next call.
  const std::vector<Entry>& of(const Trace::Scope& scope, bool stretched);
  const std::vector<Entry>& of(const Trace::AsyncScope& scope);
  const std::vector<Entry>& of(const Trace::Instant& instant);

 private:
  void start(std::uint32_t arguments, float weight, bool unfinished, bool exception);
  void add(std::string_view key, const Trace::Value& value);

  const Trace& trace_;
  const bool has_measures_;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> uses_;
  const Trace::Value yes_{true};
  Trace::Value weight_;
  Trace::Value true_duration_;
  Trace::Value amounts_[model::measure_count];
};

}  // namespace formats
RECFN_NAMESPACE_END
