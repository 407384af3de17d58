#include "formats/distortion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.hpp"
#include "formats/listing.hpp"
#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

constexpr double tolerated_share = 0.1;

/// Some calls' time, and how many scopes' worth of measuring lies inside it.
struct Load {
  double time = 0;
  double scopes = 0;
};

// About half of a scope's own cost falls between its two readings of the clock.
double own_scopes(std::uint64_t calls) { return static_cast<double>(calls) / 2; }

std::vector<Load> loads_of(const std::vector<CallNode>& tree) {
  std::vector<Load> loads(tree.size());
  for (std::size_t i = tree.size(); i-- > 0;) {
    loads[i].time = figure(tree[i].total);
    loads[i].scopes += own_scopes(tree[i].calls);
    if (tree[i].parent < i)
      loads[tree[i].parent].scopes += loads[i].scopes + own_scopes(tree[i].calls);
  }
  return loads;
}

}  // namespace

Distortion::Distortion(const Summary& summary) {
  // Scopes that were measured and then left out have their cost, and are in no row.
  if (summary.min_duration.count() > 0) return;
  auto samples = static_cast<double>(summary.dropped);
  double all_self = 0;
  for (const ScopeStats& row : summary.rows) {
    samples += static_cast<double>(row.samples);
    if (row.self && !row.estimated) all_self += figure(*row.self);
  }
  // Threads that run side by side make for more time than the clock shows.
  const double run = std::max(figure(summary.duration), all_self);
  const double overhead = figure(summary.overhead);
  if (summary.rows.empty() || samples == 0 || run <= 0 || overhead <= tolerated_share * run) return;
  const auto is_distorted = [&](const Load& load) {
    return load.scopes * overhead / samples > tolerated_share * load.time;
  };

  const std::vector<Load> loads = loads_of(summary.tree);
  std::map<decltype(model::row_key(summary.rows[0])), Load> row_loads;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    if (is_distorted(loads[i])) items_.insert(&summary.tree[i]);
    Load& of_row = row_loads[model::row_key(summary.tree[i])];
    of_row = {of_row.time + loads[i].time, of_row.scopes + loads[i].scopes};
  }
  const ScopeStats* most_frequent = summary.rows.data();
  for (const ScopeStats& row : summary.rows) {
    const auto in_tree = row.async ? row_loads.end() : row_loads.find(model::row_key(row));
    if (is_distorted(in_tree != row_loads.end() ? in_tree->second
                                                : Load{figure(row.sum), own_scopes(row.calls)})) {
      items_.insert(&row);
    }
    if (row.samples > most_frequent->samples) most_frequent = &row;
  }
  if (items_.empty()) return;
  std::string pattern;
  for (const char byte : base::printable(most_frequent->name)) {
    if (std::string_view("|*?\\").find(byte) != std::string_view::npos) pattern += '\\';
    pattern += byte;
  }
  if (pattern.find_first_of(", ;") != std::string::npos) pattern = '"' + pattern + '"';
  notice_ = fmt::format(
      "Measuring took about {:.0f}% of the run's time on all threads, and makes up over a tenth of "
      "each row marked "
      "distorted. Set or lower the overhead budget (budget=1%), or leave out the most frequent "
      "scope (exclude={}).",
      std::min(100 * overhead / run, 100.0), pattern);
}

}  // namespace formats
RECFN_NAMESPACE_END
