// When the launches of one benchmark amount to a verdict. Nothing here reads a clock or starts a
// process, so tests drive it with simulated launches.
#pragma once

#include <recfn/timer/paired.hpp>

#include <cstdint>
#include <memory>
#include <optional>

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// Which layout of each side to launch.
struct LayoutPair {
  std::size_t of_old = 0;
  std::size_t of_new = 0;
};

/// What one launch of each side gave. The times are means for one iteration, in seconds.
struct Sample {
  double old_time = 0;
  double new_time = 0;
  /// Of new / old. Where the sides took turns it is the median over those.
  double log_ratio = 0;
};

struct Finding {
  Verdict verdict = Verdict::inconclusive;
  /// From -infinity to infinity while there is no interval.
  Interval<double> log_ratio{};
  /// Set if the means contradict the medians, which miss a minority of slow calls, launches or
  /// layouts. The verdict and the interval are then the means'.
  std::optional<double> overruled_median_log_ratio{};
};

class Evidence {
 public:
  virtual ~Evidence() = default;

  /// The layouts that the next sample must come from.
  virtual LayoutPair next_layouts() const = 0;
  virtual void add(const Sample& sample) = 0;
  /// Needs a sample.
  virtual Finding finding() const = 0;
  /// Whether it has samples enough that a clear difference would have given a verdict.
  virtual bool has_enough_to_give_up() const = 0;
  /// Brings the finding up to date with every sample. None may follow.
  virtual void give_up() {}
  /// Whether it can use no more samples.
  virtual bool is_complete() const = 0;
};

/// These use the options' two margins and their confidence, which holds however often the finding
/// is looked at. The first has one layout of each side, and its interval covers launches.
std::unique_ptr<Evidence> evidence_over_launches(const PairedOptions& options);
/// Its interval also covers the choice of layouts. Each side has `layouts` of them, two at least.
std::unique_ptr<Evidence> evidence_over_layouts(const PairedOptions& options, std::size_t layouts,
                                                std::uint64_t seed);

/// With fewer layouts, the interval spans all their differences and still falls short of this.
std::size_t layouts_needed_for(double confidence);

}  // namespace comparing
RECFN_NAMESPACE_END
