// The calls that a thinned timeline leaves out, merged into blocks so that a busy thread does not
// look idle.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats::report {

/// Calls that begin in the same cell of time, on one level of one track, form a block. The cells
/// double in length whenever there are too many blocks.
class MergedCalls {
 public:
  explicit MergedCalls(std::size_t tracks) : tracks_(tracks) {}

  void add(std::size_t track, std::size_t level, std::int64_t begin, std::int64_t duration) {
    std::vector<Level>& levels = tracks_[track];
    if (level >= levels.size()) {
      room_ += 2 * (level + 1 - levels.size());
      levels.resize(level + 1);
    }
    const Block call{begin, begin + duration, 1, static_cast<double>(duration)};
    if (put(levels[level], call) && ++blocks_ > room_) coarsen();
  }

  /// Appends `[level, begin, duration, calls, time in those calls]` for each block, to an open
  /// list.
  void append_blocks(std::string& out, std::size_t track) const;

 private:
  struct Block {
    std::int64_t begin;
    std::int64_t end;
    std::uint64_t calls;
    double busy;
  };
  using Level = std::vector<Block>;

  /// Returns whether that took a new block.
  bool put(Level& level, const Block& block) const {
    if (level.empty() || level.back().begin >> cell_bits_ != block.begin >> cell_bits_) {
      level.push_back(block);
      return true;
    }
    Block& last = level.back();
    last = {std::min(last.begin, block.begin), std::max(last.end, block.end),
            last.calls + block.calls, last.busy + block.busy};
    return false;
  }

  void coarsen();

  std::vector<std::vector<Level>> tracks_;
  std::size_t blocks_ = 0;
  /// It grows by two for each level, so one block a level always fills less than half of it.
  std::size_t room_ = 30000;
  int cell_bits_ = 8;
};

}  // namespace formats::report
RECFN_NAMESPACE_END
