// Gathers an event's values under distinct keys.
#include "formats/annotations.hpp"

#include "base/text.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

const std::vector<Annotations::Entry>& Annotations::of(const Trace::Scope& scope, bool stretched) {
  start(scope.arguments, scope.weight, scope.unfinished, scope.exception);
  if (stretched) {
    true_duration_ = model::checked_time(scope.duration);
    add("true_duration_ns", true_duration_);
  }
  if (!has_measures_ || scope.unfinished) return entries_;
  model::Amounts amounts = model::amounts_of(trace_, scope);
  amounts.split_wall_time();
  for (const model::MeasureInfo& info : model::all_measures) {
    if (model::includes(trace_.measures, info.measure))
      add(info.key, amounts_[info.index()] = amounts[info.index()]);
  }
  return entries_;
}

const std::vector<Annotations::Entry>& Annotations::of(const Trace::AsyncScope& scope) {
  start(scope.arguments, scope.weight, scope.unfinished, scope.exception);
  return entries_;
}

const std::vector<Annotations::Entry>& Annotations::of(const Trace::Instant& instant) {
  start(instant.arguments, 1, false, false);
  return entries_;
}

void Annotations::start(std::uint32_t arguments, float weight, bool unfinished, bool exception) {
  entries_.clear();
  uses_.clear();
  if (const Trace::Arguments* recorded = model::arguments_at(trace_, arguments)) {
    for (const Trace::Argument& input : recorded->inputs) add(input.key, input.value);
    for (const Trace::Argument& output : recorded->outputs) add(output.key, output.value);
  }
  if (unfinished) add("unfinished", yes_);
  if (exception) add("exception", yes_);
  if (model::checked_weight(weight) != 1) {
    weight_ = static_cast<double>(weight);
    add("sample_weight", weight_);
  }
}

void Annotations::add(std::string_view key, const Trace::Value& value) {
  std::string distinct = key.empty() ? "(unnamed)" : base::valid_utf8(key);
  for (std::size_t uses = 0; (uses = ++uses_[distinct]) > 1;) {
    distinct += '#';
    base::append_number(distinct, uses);
  }
  entries_.push_back({std::move(distinct), &value});
}

}  // namespace formats
RECFN_NAMESPACE_END
