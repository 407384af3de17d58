#include "observers/statistics/merger.hpp"

#include <algorithm>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

using Buckets = std::vector<Histogram::Bucket>;

std::uint64_t whole_count(double count) noexcept {
  return static_cast<std::uint64_t>(model::rounded(std::max(count, 0.0)));
}

std::chrono::nanoseconds ticks_to_time(double ticks, const Reading& reading) noexcept {
  return model::rounded_time(std::max(ticks, 0.0) * reading.nanoseconds_per_tick);
}

Buckets add_up_buckets(const std::vector<std::pair<const Row*, LatestCount>>& rows) {
  Buckets buckets;
  for (std::uint32_t shift = 0; shift < Octave::count; ++shift) {
    std::vector<double> sums;
    for (const auto& [row, latest] : rows) {
      const Cell<double>* counts = row->octaves[shift].load(std::memory_order_acquire);
      if (counts == nullptr) continue;
      sums.resize(Octave::end_place);
      for (std::uint32_t place = Octave::first_place(shift); place < Octave::end_place; ++place) {
        sums[place] += latest.count_in(counts[place]);
      }
    }
    for (std::uint32_t place = 0; place < sums.size(); ++place) {
      if (sums[place] > 0) buckets.push_back({Octave::bucket_at(shift, place), sums[place]});
    }
  }
  return buckets;
}

// Shards are always added in the same order, so a bucket that gained nothing comes out as exactly
// 0.
Buckets buckets_since(const Buckets& before, const Buckets& now) {
  Buckets gained;
  auto old = before.begin();
  for (Histogram::Bucket bucket : now) {
    if (old != before.end() && old->index == bucket.index) bucket.count -= (old++)->count;
    if (bucket.count > 0) gained.push_back(bucket);
  }
  return gained;
}

// An extreme is off if it raced with a reset or with this reading. The histogram then decides.
double extreme_in(std::uint32_t bucket, std::uint64_t extreme) noexcept {
  return static_cast<double>(
      std::clamp(extreme, Histogram::lowest_in(bucket), Histogram::highest_in(bucket)));
}

}  // namespace

void Merger::Sums::add(const Sums& other, double sign) noexcept {
  calls += sign * other.calls;
  sum += sign * other.sum;
  self += sign * other.self;
  samples += sign * other.samples;
  weighted_samples += sign * other.weighted_samples;
  nested_sum += sign * other.nested_sum;
  calls_outside_tree += sign * other.calls_outside_tree;
}

Merger::Sums Merger::Sums::of(const Tally& tally) noexcept {
  return {tally.calls.get(), tally.sum.get(), tally.self.get(),
          static_cast<double>(tally.samples.get()),
          static_cast<double>(tally.weighted_samples.get())};
}

Summary Merger::read(const Store& store, const Reading& reading) {
  MergedRows rows;
  for (Path& path : paths_) path.now = {};
  std::uint64_t dropped = store.dropped();
  store.for_each_shard([&](const Shard& shard) {
    add_shard(shard, reading, rows);
    dropped += shard.dropped();
  });

  Summary summary;
  summary.dropped = dropped - dropped_at_reset_;
  for (auto& [name, merged] : rows) report_row(*name, merged, reading, summary);
  if (!reading.parents_hidden) report_tree(reading, summary);
  summary.sort();
  // Last, so that a reset which runs out of memory leaves every call for the next one.
  if (reading.reset) {
    for (auto& [name, merged] : rows) {
      if (merged.at_reset != nullptr) *merged.at_reset = {merged.sums, std::move(merged.counts)};
    }
    dropped_at_reset_ = dropped;
    for (Path& path : paths_) path.at_reset = path.now;
  }
  return summary;
}

void Merger::add_shard(const Shard& shard, const Reading& reading, MergedRows& rows) {
  std::vector<std::uint32_t>& paths = paths_of_nodes_[&shard];
  if (paths.empty()) paths.push_back(CallNode::none);
  shard.nodes().for_each([&](const Node& node) {
    const Name* name = node.row->name;
    if (node.number == paths.size()) paths.push_back(path_of(paths[node.parent->number], name));
    const auto calls = static_cast<double>(node.calls.get());
    const auto sum = static_cast<double>(node.sum.get());
    const Sums fast{calls, sum, static_cast<double>(node.self.get()),
                    calls, 0,   node.recursive ? sum : 0};
    rows[name].sums.add(fast);
    Sums& path = paths_[paths[node.number]].now;
    path.add(fast);
    path.add(Sums::of(node.tally));
  });

  const auto note_site = [&](MergedRow& merged, std::uint32_t site) {
    if (reading.governor == nullptr) return;
    merged.rate = std::min(merged.rate, reading.governor->rate_of(site));
    merged.thinned = merged.thinned || reading.governor->has_thinned(site);
  };
  const LatestCount latest = shard.latest_count();
  shard.rows().for_each([&](Row& row) {
    MergedRow& merged = rows[row.name];
    merged.parts.emplace_back(&row, latest);
    Sums slow = Sums::of(row.tally);
    slow.nested_sum = row.nested_sum.get();
    slow.calls_outside_tree = row.calls_outside_tree.get();
    merged.sums.add(slow);
    merged.min =
        std::min(merged.min, reading.reset ? row.min.exchange(Row::no_min) : row.min.load());
    merged.max = std::max(merged.max, reading.reset ? row.max.exchange(0) : row.max.load());
    note_site(merged, row.site.get());
  });
  if (reading.governor == nullptr) return;
  shard.sites().for_each([&](const SiteUse& use) {
    if (const Row* row = use.row.load(std::memory_order_acquire)) {
      note_site(rows[row->name], static_cast<std::uint32_t>(use.links.key));
    }
  });
}

std::uint32_t Merger::path_of(std::uint32_t parent, const Name* name) {
  const auto found = path_numbers_.find({parent, name});
  if (found != path_numbers_.end()) return found->second;
  paths_.push_back({parent, name});
  return path_numbers_[{parent, name}] = static_cast<std::uint32_t>(paths_.size() - 1);
}

void Merger::report_row(const Name& name, MergedRow& merged, const Reading& reading,
                        Summary& summary) {
  Totals& at_reset = rows_at_reset_[&name];
  Buckets all_buckets = add_up_buckets(merged.parts);
  const Buckets buckets = buckets_since(at_reset.counts, all_buckets);
  if (buckets.empty()) return;
  Sums sums = merged.sums;
  sums.add(at_reset.sums, -1);
  if (reading.reset) {
    merged.at_reset = &at_reset;
    merged.counts = std::move(all_buckets);
  }

  ScopeStats& row = summary.rows.emplace_back();
  row.name = name.text;
  if (!name.mixed_categories.load()) row.category = site_info(name.site.load()).category;
  row.async = name.async;
  row.overflow = name.overflow;
  for (const Histogram::Bucket& bucket : buckets) {
    const auto middle = static_cast<double>(Histogram::middle_of(bucket.index));
    row.histogram.add(ticks_to_time(middle, reading), bucket.count);
  }
  // The count is the histogram's, so that the two agree even while threads run.
  row.calls = whole_count(row.histogram.count());
  row.estimated = sums.weighted_samples > 0 || merged.thinned;
  row.samples = row.estimated ? std::min(row.calls, whole_count(sums.samples)) : row.calls;
  row.sampling_rate = reading.governor != nullptr
                          ? merged.rate
                          : static_cast<double>(row.samples) / row.histogram.count();
  row.sampling_rate = std::min(row.sampling_rate, 1.0);
  row.sum = ticks_to_time(sums.sum, reading);
  row.total = merged.thinned ? row.sum : ticks_to_time(sums.sum - sums.nested_sum, reading);
  row.min = ticks_to_time(extreme_in(buckets.front().index, merged.min), reading);
  row.max = ticks_to_time(extreme_in(buckets.back().index, merged.max), reading);
  if (row.min > row.max) std::swap(row.min, row.max);
  if (!name.async && !reading.parents_hidden) {
    row.self = ticks_to_time(sums.self, reading);
    summary.dropped_from_tree += whole_count(sums.calls_outside_tree);
  }

  const Seconds cost = (sums.samples - sums.weighted_samples) * reading.costs.measured +
                       sums.weighted_samples * reading.costs.sampled +
                       (sums.calls - sums.samples) * reading.costs.skipped;
  summary.overhead += model::rounded_time(std::max(cost.count(), 0.0) * 1e9);
}

// A path with no calls of its own stays if it leads to some, as a scope that is still open does.
void Merger::report_tree(const Reading& reading, Summary& summary) {
  std::vector<bool> wanted(paths_.size());
  for (std::size_t i = paths_.size(); i-- > 0;) {
    const Path& path = paths_[i];
    if (path.now.samples > path.at_reset.samples) wanted[i] = true;
    if (wanted[i] && path.parent != CallNode::none) wanted[path.parent] = true;
  }

  std::vector<std::uint32_t> places(paths_.size());
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (!wanted[i]) continue;
    const Path& path = paths_[i];
    Sums sums = path.now;
    sums.add(path.at_reset, -1);
    places[i] = static_cast<std::uint32_t>(summary.tree.size());
    CallNode& node = summary.tree.emplace_back();
    node.name = path.name->text;
    if (path.parent != CallNode::none) node.parent = places[path.parent];
    node.estimated = sums.weighted_samples > 0;
    node.calls = whole_count(sums.calls);
    node.total = ticks_to_time(sums.sum, reading);
    node.self = ticks_to_time(sums.self, reading);
  }
}

}  // namespace stats
RECFN_NAMESPACE_END
