#include "model/measures.hpp"

#include <utility>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

MeasureStats sum_of_stats(const MeasureStats& a, const MeasureStats& b) {
  return {a.measure, a.total + b.total,
          a.self && b.self ? std::optional(*a.self + *b.self) : std::nullopt};
}

// Where only one side can tell the two waits apart, the sum cannot.
MeasureStats comparable(const MeasureStats& stats, const std::vector<MeasureStats>& own_side,
                        const std::vector<MeasureStats>& other_side) {
  const MeasureStats* preempted = find_measure(own_side, Measure::preempted);
  const bool joins = stats.measure == Measure::blocked && preempted != nullptr &&
                     find_measure(other_side, Measure::preempted) == nullptr;
  return joins ? sum_of_stats(stats, *preempted) : stats;
}

}  // namespace

void MeasureSums::limit_wall_time(std::chrono::nanoseconds most) noexcept {
  const auto limit = static_cast<double>(most.count());
  if (total.wall_time() <= limit) return;
  const double share = limit / total.wall_time();
  for (const MeasureInfo& info : all_measures) {
    if (info.unit == Unit::time) total[info.index()] *= share;
  }
}

std::vector<MeasureStats> MeasureSums::to_stats(const std::vector<Measure>& measured,
                                                bool self_known) const {
  const auto whole = [](const ByMeasure<double>& sums) {
    Amounts amounts;
    for (std::size_t i = 0; i < measure_count; ++i)
      amounts[i] = static_cast<std::uint64_t>(rounded(sums[i]));
    amounts.split_wall_time();
    return amounts;
  };
  std::vector<MeasureStats> stats;
  if (measured.empty()) return stats;
  const Amounts totals = whole(total);
  const Amounts selves = whole(self);
  for (const MeasureInfo& info : all_measures) {
    if (!includes(measured, info.measure)) continue;
    stats.push_back({info.measure, totals[info.index()],
                     self_known ? std::optional(selves[info.index()]) : std::nullopt});
  }
  return stats;
}

Amounts amounts_of(const Trace& trace, const Trace::Scope& scope) noexcept {
  Amounts amounts;
  if (const Trace::Arguments* arguments = arguments_at(trace, scope.arguments)) {
    for (const auto& [measure, value] : arguments->amounts) {
      if (static_cast<std::size_t>(measure) < measure_count) amounts.of(measure) = value;
    }
  }
  amounts.wall_time() = static_cast<std::uint64_t>(checked_time(scope.duration));
  amounts.limit_waits();
  if (amounts.of(Measure::preempted) != 0 && !includes(trace.measures, Measure::preempted))
    amounts.of(Measure::blocked) += std::exchange(amounts.of(Measure::preempted), 0);
  return amounts;
}

std::vector<Trace::Amount> stored_amounts(const Amounts& amounts) {
  std::vector<Trace::Amount> stored;
  for (const MeasureInfo& info : all_measures) {
    if (info.measure != Measure::cpu && amounts[info.index()] != 0)
      stored.push_back({info.measure, amounts[info.index()]});
  }
  return stored;
}

void add_measures(std::vector<MeasureStats>& sum, const std::vector<MeasureStats>& other) {
  std::vector<MeasureStats> both;
  for (const MeasureStats& own : sum) {
    if (const MeasureStats* theirs = find_measure(other, own.measure))
      both.push_back(sum_of_stats(comparable(own, sum, other), comparable(*theirs, other, sum)));
  }
  sum = std::move(both);
}

}  // namespace model

std::optional<std::uint64_t> amount_of(const Trace& trace, const Trace::Scope& scope,
                                       Measure measure) noexcept {
  if (scope.unfinished || static_cast<std::size_t>(measure) >= model::measure_count ||
      !model::includes(trace.measures, measure))
    return std::nullopt;
  model::Amounts amounts = model::amounts_of(trace, scope);
  amounts.split_wall_time();
  return amounts.of(measure);
}

RECFN_NAMESPACE_END
