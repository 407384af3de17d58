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

std::chrono::nanoseconds ticks_to_time(double ticks, const ReadOptions& options) noexcept {
  return model::rounded_time(std::max(ticks, 0.0) * options.nanoseconds_per_tick);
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

Summary Merger::read(const Store& store, const ReadOptions& options) {
  MergedRows rows;
  for (Path& path : paths_) path.now = {};
  std::uint64_t dropped = store.dropped();
  store.for_each_shard([&](const Shard& shard) {
    add_shard(shard, options, rows);
    dropped += shard.dropped();
  });

  Summary summary;
  summary.dropped = dropped - dropped_at_reset_;
  fold_thinned(rows);
  for (auto& [name, merged] : rows) report_row(*name, merged, options, summary);
  if (!options.parents_hidden) report_tree(options, summary);
  summary.sort();
  // Last, so that a reset which runs out of memory leaves every call for the next one.
  if (options.reset) {
    for (auto& [name, merged] : rows) {
      if (merged.at_reset != nullptr) *merged.at_reset = {merged.sums, std::move(merged.counts)};
    }
    dropped_at_reset_ = dropped;
    for (Path& path : paths_) path.at_reset = path.now;
  }
  return summary;
}

void Merger::add_shard(const Shard& shard, const ReadOptions& options, MergedRows& rows) {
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
    if (options.histories.empty()) return;
    const budget::SiteHistory history =
        options.histories[std::min<std::size_t>(site, options.histories.size() - 1)];
    merged.history = {merged.history.thinned || history.thinned,
                      merged.history.muted || history.muted,
                      std::min(merged.history.rate, history.rate)};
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
        std::min(merged.min, options.reset ? row.min.exchange(Row::no_min) : row.min.load());
    merged.max = std::max(merged.max, options.reset ? row.max.exchange(0) : row.max.load());
    note_site(merged, row.site.get());
  });
  if (options.histories.empty()) return;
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

void Merger::report_row(const Name& name, MergedRow& merged, const ReadOptions& options,
                        Summary& summary) {
  Totals& at_reset = rows_at_reset_[&name];
  Buckets all_buckets = add_up_buckets(merged.parts);
  const Buckets buckets = buckets_since(at_reset.counts, all_buckets);
  if (buckets.empty()) return;
  Sums sums = merged.sums;
  sums.add(at_reset.sums, -1);
  if (options.reset) {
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
    row.histogram.add(ticks_to_time(middle, options), bucket.count);
  }
  // The count is the histogram's, so that the two agree even while threads run.
  row.calls = whole_count(row.histogram.count());
  row.estimated = sums.weighted_samples > 0 || merged.history.thinned;
  row.muted = merged.history.muted;
  row.samples = row.estimated ? std::min(row.calls, whole_count(sums.samples)) : row.calls;
  row.sampling_rate = !options.histories.empty()
                          ? merged.history.rate
                          : static_cast<double>(row.samples) / row.histogram.count();
  row.sampling_rate = std::min(row.sampling_rate, 1.0);
  row.sum = ticks_to_time(sums.sum, options);
  row.total = merged.history.thinned ? row.sum : ticks_to_time(sums.sum - sums.nested_sum, options);
  row.min = ticks_to_time(extreme_in(buckets.front().index, merged.min), options);
  row.max = ticks_to_time(extreme_in(buckets.back().index, merged.max), options);
  if (row.min > row.max) std::swap(row.min, row.max);
  if (!name.async && !options.parents_hidden && !merged.history.thinned) {
    row.self = ticks_to_time(sums.self + merged.self_of_thinned, options);
    summary.dropped_from_tree += whole_count(sums.calls_outside_tree);
  }
}

// The calls of a thinned site count as self time of the nearest measured scope. Those from before
// it was thinned are made to count so too.
void Merger::fold_thinned(MergedRows& rows) {
  for (std::uint32_t i = 0; i < paths_.size(); ++i) {
    Path& path = paths_[i];
    const std::uint32_t above =
        path.parent != CallNode::none ? paths_[path.parent].measured : CallNode::none;
    path.measured = rows[path.name].history.thinned ? above : i;
    if (path.measured == i || above == CallNode::none) continue;
    rows[paths_[above].name].self_of_thinned += path.now.self - path.at_reset.self;
  }
}

// A path with no calls of its own stays if it leads to some, as a scope that is still open does.
// Paths that differ only in thinned names become one node.
void Merger::report_tree(const ReadOptions& options, Summary& summary) {
  std::vector<bool> wanted(paths_.size());
  for (std::size_t i = paths_.size(); i-- > 0;) {
    const Path& path = paths_[i];
    if (path.now.samples > path.at_reset.samples) wanted[i] = true;
    if (wanted[i] && path.parent != CallNode::none) wanted[path.parent] = true;
  }

  std::vector<std::uint32_t> places(paths_.size());
  std::vector<Sums> totals;
  std::map<std::pair<std::uint32_t, const Name*>, std::uint32_t> known;
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (!wanted[i]) continue;
    const Path& path = paths_[i];
    Sums sums = path.now;
    sums.add(path.at_reset, -1);
    const std::uint32_t parent =
        path.parent != CallNode::none ? places[path.parent] : CallNode::none;
    if (path.measured != i) {
      places[i] = parent;
      if (parent != CallNode::none) totals[parent].self += sums.self;
      continue;
    }
    const auto [place, added] =
        known.try_emplace({parent, path.name}, static_cast<std::uint32_t>(totals.size()));
    if (added) {
      totals.emplace_back();
      summary.tree.push_back({std::string(path.name->text), {}, {}, parent});
    }
    totals[places[i] = place->second].add(sums);
  }
  for (std::size_t i = 0; i < totals.size(); ++i) {
    CallNode& node = summary.tree[i];
    node.estimated = totals[i].weighted_samples > 0;
    node.calls = whole_count(totals[i].calls);
    node.total = ticks_to_time(totals[i].sum, options);
    node.self = ticks_to_time(totals[i].self, options);
  }
}

}  // namespace stats
RECFN_NAMESPACE_END
