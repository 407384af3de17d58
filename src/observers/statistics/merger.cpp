#include "observers/statistics/merger.hpp"

#include <algorithm>

#include "model/checked.hpp"
#include "model/estimates.hpp"
#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

using Buckets = std::vector<Histogram::Bucket>;
/// One name's row in each shard that has one.
using RowParts = std::vector<std::pair<const Row*, LatestCount>>;

std::uint64_t whole_count(double count) noexcept {
  return static_cast<std::uint64_t>(model::rounded(std::max(count, 0.0)));
}

std::chrono::nanoseconds ticks_to_time(double ticks, const ReadOptions& options) noexcept {
  return model::rounded_time(std::max(ticks, 0.0) * options.nanoseconds_per_tick);
}

Buckets add_up_buckets(const RowParts& rows) {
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

// Read after the times, for the reason given at count_amounts.
model::MeasureSums measure_sums(const MeasureCells* cells, double total_ticks, double self_ticks,
                                const ReadOptions& options) noexcept {
  model::MeasureSums sums;
  if (options.measures.empty()) return sums;
  for (std::size_t i = 0; cells != nullptr && i < model::measure_count; ++i) {
    sums.total[i] = cells->total[i].get();
    sums.self[i] = cells->self[i].get();
  }
  sums.total.wall_time() = total_ticks * options.nanoseconds_per_tick;
  sums.self.wall_time() = self_ticks * options.nanoseconds_per_tick;
  return sums;
}

// CPU time is a difference, and so could fall if a call ends during a reading.
void keep_from_falling(std::vector<MeasureStats>& measures, std::vector<MeasureStats>& highest) {
  for (MeasureStats& stats : measures) {
    const MeasureStats* before = find_measure(highest, stats.measure);
    if (before == nullptr) continue;
    stats.total = std::max(stats.total, before->total);
    if (stats.self) stats.self = std::max(stats.self, before->self);
  }
  highest = measures;
}

}  // namespace

void Merger::Sums::add(const Sums& other, double sign) noexcept {
  calls += sign * other.calls;
  sum += sign * other.sum;
  self += sign * other.self;
  samples += sign * other.samples;
  weighted_samples += sign * other.weighted_samples;
  outermost_sum += sign * other.outermost_sum;
  variance += sign * other.variance;
  lost_children += sign * other.lost_children;
  throttled_sum += sign * other.throttled_sum;
  calls_outside_tree += sign * other.calls_outside_tree;
  measures.add(other.measures, sign);
}

Merger::Sums Merger::Sums::of(const Tally& tally) noexcept {
  return {tally.calls.get(), tally.sum.get(), tally.self.get(),
          static_cast<double>(tally.samples.get()),
          static_cast<double>(tally.weighted_samples.get())};
}

Summary Merger::read(const Store& store, const ReadOptions& options) {
  MergedRows rows;
  for (Path& path : paths_) path.now = path.open = {};
  std::uint64_t dropped = store.dropped();
  double time_of_threads = 0;
  open_outside_tree_ = 0;
  read_histograms(store, rows);
  store.for_each_shard([&](const Shard& shard) {
    time_of_threads += static_cast<double>(options.now - std::min(options.now, options.since));
    if (options.with_open_calls) open_outside_tree_ += shard.open_placeholders();
    add_shard(shard, options, rows);
    add_open_calls(shard, options, rows);
    dropped += shard.dropped();
  });

  Summary summary;
  summary.dropped = dropped - dropped_at_reset_ + options.unobserved + open_outside_tree_;
  name_rows(rows);
  fold_throttled(rows, time_of_threads);
  for (auto& [name, merged] : rows) report_row(*name, merged, options, summary);
  if (!options.parents_hidden) report_tree(rows, options, summary);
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

// Before all else, so that the sums cover every call that is counted. If this thread were held up
// between the two the other way round, sampled calls could pass for exact ones.
void Merger::read_histograms(const Store& store, MergedRows& rows) {
  std::unordered_map<const Name*, RowParts> parts_by_name;
  store.for_each_shard([&](const Shard& shard) {
    const LatestCount latest = shard.latest_count();
    shard.rows().for_each([&](Row& row) { parts_by_name[row.name].emplace_back(&row, latest); });
  });
  for (const auto& [name, parts] : parts_by_name) rows[name].counts = add_up_buckets(parts);
}

void Merger::add_shard(const Shard& shard, const ReadOptions& options, MergedRows& rows) {
  std::vector<std::uint32_t>& paths = paths_of_nodes_[&shard];
  if (paths.empty()) paths.push_back(CallNode::none);
  shard.nodes().for_each([&](const Node& node) {
    const Name* name = node.row->name;
    if (node.number == paths.size()) paths.push_back(path_of(paths[node.parent->number], name));
    const auto calls = static_cast<double>(node.calls.get());
    const auto sum = static_cast<double>(node.sum.get());
    Sums sums{calls, sum, static_cast<double>(node.self.get()), calls, 0, node.recursive ? 0 : sum};
    sums.measures = measure_sums(nullptr, sums.outermost_sum, sums.self, options);
    rows[name].sums.add(sums);
    sums.add(Sums::of(node.tally));
    sums.measures = measure_sums(node.measures, sums.sum, sums.self, options);
    Sums& path = paths_[paths[node.number]].now;
    path.add(sums);
    path.throttled_sum += node.throttled_sum.get();
  });

  const auto note_site = [&](MergedRow& merged, std::uint32_t site) {
    if (options.histories.empty()) return;
    const budget::SiteHistory history =
        options.histories[std::min<std::size_t>(site, options.histories.size() - 1)];
    merged.history = {merged.history.throttled || history.throttled,
                      merged.history.muted || history.muted,
                      std::min(merged.history.rate, history.rate)};
  };
  shard.rows().for_each([&](Row& row) {
    MergedRow& merged = rows[row.name];
    Sums slow = Sums::of(row.tally);
    slow.outermost_sum = row.outermost_sum.get();
    slow.variance = row.variance.get();
    slow.lost_children = static_cast<double>(row.lost_children.get());
    slow.calls_outside_tree = row.calls_outside_tree.get();
    slow.measures = measure_sums(row.measures, slow.outermost_sum, slow.self, options);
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

// After add_shard, so that a call which ends in between is missed rather than counted twice.
void Merger::add_open_calls(const Shard& shard, const ReadOptions& options, MergedRows& rows) {
  const std::vector<std::uint32_t>& paths = paths_of_nodes_[&shard];
  struct OpenCall {
    const Node* node;
    std::uint64_t time;
    std::uint64_t self;
    /// Of the calls in it that have ended.
    model::ByMeasure<double> amounts{};
  };
  std::map<std::uint32_t, OpenCall> open;
  shard.nodes().for_each([&](const Node& node) {
    const std::uint64_t begin = node.begin.get();
    if (begin == Node::closed || begin > options.now || node.number >= paths.size()) return;
    const std::uint64_t time = options.now - begin;
    open[node.number] = {&node, time, time - std::min(time, node.child_time.get())};
    if (const auto parent = open.find(node.parent->number); parent != open.end()) {
      parent->second.self -= std::min(parent->second.self, time);
    }
  });
  for (auto inner = open.rbegin(); inner != open.rend() && !options.measures.empty(); ++inner) {
    OpenCall& call = inner->second;
    for (std::size_t i = 0; i < model::measure_count; ++i)
      call.amounts[i] += static_cast<double>(call.node->measures->children[i].get());
    call.amounts.wall_time() +=
        static_cast<double>(call.node->child_time.get()) * options.nanoseconds_per_tick;
    if (const auto parent = open.find(call.node->parent->number); parent != open.end())
      parent->second.amounts.add(call.amounts);
  }
  for (const auto& [number, call] : open) {
    const double weight = options.weight_in_tree;
    const double time = weight * static_cast<double>(call.time);
    Sums sums{weight,
              time,
              weight * static_cast<double>(call.self),
              1,
              weight != 1 ? 1.0 : 0.0,
              call.node->recursive ? 0 : time,
              0,
              (weight - 1) / weight * time * time};
    sums.measures.total.add(call.amounts, weight);
    paths_[paths[number]].open.add(sums);
    if (!options.with_open_calls) continue;
    if (call.node->recursive) sums.measures = {};
    MergedRow& merged = rows[call.node->row->name];
    merged.open.add(sums);
    merged.open_calls.push_back(call.time);
  }
}

void Merger::name_rows(MergedRows& rows) {
  std::vector<base::SiteName> sites;
  for (auto& [name, merged] : rows) {
    const SiteInfo& site = site_info(name->site.load());
    const bool by_function = name->only_site != 0 && site.named_by_function;
    sites.push_back(by_function ? base::SiteName::of(site) : base::SiteName{name->text});
    ScopeStats& heading = merged.heading;
    if (!name->mixed_categories.load()) heading.category = site.category;
    heading.async = name->async;
    heading.overflow = name->overflow;
    if (name->overflow) continue;
    if (by_function) heading.short_name = site.name;
    heading.function = site.signature.empty() ? site.location.function : site.signature;
    heading.file = site.location.file;
    heading.line = site.location.line;
  }
  std::vector<std::string> names = model::distinct_names(sites);
  auto name = names.begin();
  for (auto& row : rows) row.second.heading.name = std::move(*name++);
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
  const Buckets buckets = buckets_since(at_reset.counts, merged.counts);
  Sums sums = merged.sums;
  sums.add(at_reset.sums, -1);
  merged.self_known = sums.lost_children == 0 && options.unobserved + open_outside_tree_ == 0;
  if (buckets.empty() && merged.open_calls.empty()) return;
  sums.add(merged.open);
  if (options.reset) merged.at_reset = &at_reset;

  ScopeStats& row = summary.rows.emplace_back(merged.heading);
  if (!row.short_name.empty()) {
    const std::string& first = first_names_.try_emplace(&name, row.name).first->second;
    if (first != row.name) row.first_name = first;
  }
  for (const Histogram::Bucket& bucket : buckets) {
    const auto middle = static_cast<double>(Histogram::middle_of(bucket.index));
    row.histogram.add(ticks_to_time(middle, options), bucket.count);
  }
  row.min = std::chrono::nanoseconds::max();
  const auto reach = [&](double ticks) {
    const std::chrono::nanoseconds time = ticks_to_time(ticks, options);
    row.min = std::min(row.min, time);
    row.max = std::max(row.max, time);
    return time;
  };
  if (!buckets.empty()) {
    reach(extreme_in(buckets.front().index, merged.min));
    reach(extreme_in(buckets.back().index, merged.max));
  }
  for (const std::uint64_t time : merged.open_calls) {
    row.histogram.add(reach(static_cast<double>(time)), options.weight_in_tree);
  }
  row.unfinished = merged.open_calls.size();
  // The count is the histogram's, so that the two agree even while threads run.
  row.calls = whole_count(row.histogram.count());
  row.estimated = sums.weighted_samples > 0 || merged.history.throttled;
  row.muted = merged.history.muted;
  row.samples = row.estimated ? std::min(row.calls, whole_count(sums.samples)) : row.calls;
  row.sampling_rate = !options.histories.empty()
                          ? merged.history.rate
                          : static_cast<double>(row.samples) / row.histogram.count();
  row.sampling_rate = std::min(row.sampling_rate, 1.0);
  row.sum = ticks_to_time(sums.sum, options);
  row.total = merged.history.throttled ? row.sum : ticks_to_time(sums.outermost_sum, options);
  const double tick = options.nanoseconds_per_tick;
  model::settle_estimate(row, sums.variance * tick * tick, merged.excess * tick);
  if (row.unfinished == 0) {
    row.total = at_reset.highest_total = std::max(row.total, at_reset.highest_total);
    row.sum = at_reset.highest_sum = std::max(row.sum, at_reset.highest_sum);
  }
  if (!name.async && !options.parents_hidden && !merged.history.throttled) {
    if (merged.self_known) row.self = ticks_to_time(sums.self + merged.self_of_throttled, options);
    summary.dropped_from_tree += whole_count(sums.calls_outside_tree);
  }
  if (name.async || options.measures.empty()) return;
  sums.measures.self.add(merged.measures_of_throttled);
  sums.measures.limit_wall_time(row.total);
  row.measures = sums.measures.to_stats(options.measures, row.self.has_value());
  if (row.unfinished == 0) keep_from_falling(row.measures, at_reset.highest_measures);
}

// The calls of a throttled site count as self time of the nearest measured scope. Those from before
// it was throttled are made to count so too.
void Merger::fold_throttled(MergedRows& rows, double time_of_threads) {
  std::map<std::pair<std::uint32_t, const Name*>, double> throttled_time;
  for (std::uint32_t i = 0; i < paths_.size(); ++i) {
    Path& path = paths_[i];
    const std::uint32_t above =
        path.parent != CallNode::none ? paths_[path.parent].measured : CallNode::none;
    path.measured = rows[path.name].history.throttled ? above : i;
    if (path.measured == i || above == CallNode::none) continue;
    MergedRow& around = rows[paths_[above].name];
    around.self_of_throttled += path.now.self - path.at_reset.self;
    around.measures_of_throttled.add(path.now.measures.self);
    around.measures_of_throttled.add(path.at_reset.measures.self, -1);
    throttled_time[{above, path.name}] +=
        path.now.sum - path.at_reset.sum + path.now.throttled_sum - path.at_reset.throttled_sum;
  }
  for (const auto& [key, time] : throttled_time) {
    const Path& above = paths_[key.first];
    rows[key.second].excess +=
        std::max(time - (above.now.sum - above.at_reset.sum + above.open.sum), 0.0);
  }
  for (auto& [name, row] : rows) {
    if (!row.history.throttled || name->async) continue;
    row.excess =
        std::max(row.excess, row.sums.sum - rows_at_reset_[name].sums.sum - time_of_threads);
  }
}

// A path with no calls of its own stays if it leads to some, as a scope that is still open does.
// Paths that differ only in throttled names become one node.
void Merger::report_tree(MergedRows& rows, const ReadOptions& options, Summary& summary) {
  std::vector<bool> wanted(paths_.size());
  for (std::size_t i = paths_.size(); i-- > 0;) {
    const Path& path = paths_[i];
    if (path.now.samples > path.at_reset.samples) wanted[i] = true;
    if (options.with_open_calls && path.open.samples > 0) wanted[i] = true;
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
    if (options.with_open_calls) sums.add(path.open);
    const std::uint32_t parent =
        path.parent != CallNode::none ? places[path.parent] : CallNode::none;
    if (path.measured != i) {
      places[i] = parent;
      if (parent == CallNode::none) continue;
      totals[parent].self += sums.self;
      totals[parent].measures.self.add(sums.measures.self);
      continue;
    }
    const auto [place, added] =
        known.try_emplace({parent, path.name}, static_cast<std::uint32_t>(totals.size()));
    if (added) {
      totals.emplace_back();
      const MergedRow& row = rows[path.name];
      summary.tree.push_back(model::node_of(row.heading, parent));
      if (row.self_known) summary.tree.back().self.emplace();
    }
    totals[places[i] = place->second].add(sums);
  }
  for (std::size_t i = 0; i < totals.size(); ++i) {
    CallNode& node = summary.tree[i];
    node.estimated = totals[i].weighted_samples > 0;
    node.calls = whole_count(totals[i].calls);
    node.total = ticks_to_time(totals[i].sum, options);
    if (node.self) node.self = ticks_to_time(totals[i].self, options);
    node.measures = totals[i].measures.to_stats(options.measures, node.self.has_value());
  }
}

}  // namespace stats
RECFN_NAMESPACE_END
