// A Measurement's statistics, and the merging of equal tasks.
#include <recfn/timer/measurement.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "timer/checks.hpp"
#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace {

constexpr double longest_block = 1e12;

std::optional<double> per_second(double amount, Seconds time) {
  if (amount == 0) return std::nullopt;
  return amount / time.count();
}

auto identity_of(const TaskSpec& task) {
  return std::tie(task.label, task.sub_label, task.description, task.env, task.threads, task.items,
                  task.bytes);
}

Measurement pool(const std::vector<const Measurement*>& parts) {
  const Measurement& first = *parts.front();
  const bool same_size = std::all_of(parts.begin(), parts.end(), [&](const Measurement* part) {
    return part->number_per_run() == first.number_per_run();
  });
  std::vector<Seconds> times;
  StopReason reason = StopReason::none;
  bool optimized = true;
  std::optional<Allocations> allocations = Allocations{};
  double all_calls = 0;
  for (const Measurement* part : parts) {
    const double divisor = same_size ? 1 : static_cast<double>(part->number_per_run());
    for (const Seconds time : part->block_times()) times.push_back(time / divisor);
    reason = std::max(reason, part->stop_reason());
    optimized = optimized && part->optimized();

    const std::optional<Allocations>& more = part->allocations();
    if (!more) allocations.reset();
    if (!allocations) continue;
    const double calls =
        static_cast<double>(part->number_per_run()) * static_cast<double>(part->size());
    const double share = calls / (all_calls += calls);
    allocations->count += (more->count - allocations->count) * share;
    allocations->bytes += (more->bytes - allocations->bytes) * share;
  }
  return Measurement(same_size ? first.number_per_run() : 1, std::move(times), first.task(), reason,
                     optimized)
      .with_allocations(allocations);
}

}  // namespace

Measurement::Measurement(std::int64_t number_per_run, std::vector<Seconds> block_times,
                         TaskSpec task, StopReason stop_reason, bool optimized)
    : number_per_run_(number_per_run),
      block_times_(std::move(block_times)),
      task_(std::move(task)),
      stop_reason_(stop_reason),
      optimized_(optimized) {
  timing::require_positive("number_per_run", static_cast<double>(number_per_run_));
  timing::require_positive("threads", task_.threads);
  timing::require_not_negative("items", task_.items);
  timing::require_not_negative("bytes", task_.bytes);
  if (block_times_.empty()) throw std::invalid_argument("recfn: block_times must not be empty");

  sorted_.reserve(block_times_.size());
  for (const Seconds time : block_times_) {
    if (!(time.count() >= 0 && time.count() <= longest_block)) {
      timing::refuse("block_times[" + std::to_string(sorted_.size()) + "]", "within 0 to 1e12 s",
                     time.count());
    }
    sorted_.push_back(time.count() / static_cast<double>(number_per_run_));
  }
  std::sort(sorted_.begin(), sorted_.end());
  mean_ =
      Seconds{std::accumulate(sorted_.begin(), sorted_.end(), 0.0)} / static_cast<double>(size());
}

Measurement Measurement::with_allocations(std::optional<Allocations> allocations) const {
  if (allocations) {
    timing::require_not_negative("allocations", allocations->count);
    timing::require_not_negative("allocated_bytes", allocations->bytes);
  }
  Measurement copy = *this;
  copy.allocations_ = allocations;
  return copy;
}

Seconds Measurement::quantile(double q) const {
  if (!(q >= 0 && q <= 1)) timing::refuse("a quantile", "within 0 to 1", q);
  return Seconds{timing::quantile_of_sorted(sorted_, q)};
}

double Measurement::relative_iqr() const { return iqr().count() == 0 ? 0 : iqr() / median(); }

Interval<Seconds> Measurement::median_interval() const {
  const Interval<double> found = timing::median_interval_of_sorted(sorted_, timing::default_alpha);
  return {Seconds{found.estimate}, Seconds{std::max(found.low, 0.0)}, Seconds{found.high}};
}

int Measurement::significant_figures(Seconds resolution) const {
  timing::require_not_negative("resolution", resolution.count());
  if (size() == 1 || median().count() == 0) return 1;

  // The width of a 90% interval for the mean of the middle half, which outliers do not reach.
  const std::size_t begin = size() / 4;
  const std::size_t end = (3 * size() + 3) / 4;
  const auto count = static_cast<double>(end - begin);
  const double middle = std::accumulate(sorted_.data() + begin, sorted_.data() + end, 0.0) / count;
  double squares = 0;
  for (std::size_t i = begin; i < end; ++i)
    squares += (sorted_[i] - middle) * (sorted_[i] - middle);
  const double width = std::max(1.645 * std::sqrt(squares) / count, resolution.count());
  if (width == 0) return 4;
  return static_cast<int>(std::clamp(std::floor(std::log10(median().count() / width)), 1.0, 4.0));
}

std::optional<double> Measurement::items_per_second() const {
  return per_second(task_.items, median());
}

std::optional<double> Measurement::bytes_per_second() const {
  return per_second(task_.bytes, median());
}

std::vector<Measurement> merge(const std::vector<Measurement>& measurements) {
  std::map<decltype(identity_of(std::declval<const TaskSpec&>())), std::size_t> group_of;
  std::vector<std::vector<const Measurement*>> groups;
  for (const Measurement& measurement : measurements) {
    const auto [found, is_new] = group_of.emplace(identity_of(measurement.task()), groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(&measurement);
  }
  std::vector<Measurement> merged;
  merged.reserve(groups.size());
  for (const auto& group : groups) merged.push_back(pool(group));
  return merged;
}

RECFN_NAMESPACE_END
