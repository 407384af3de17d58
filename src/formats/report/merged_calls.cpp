#include "formats/report/merged_calls.hpp"

#include "formats/report/json_list.hpp"
#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

void MergedCalls::coarsen() {
  // Calls that come out of order start new blocks in old cells, so the first round only joins
  // those.
  for (;; ++cell_bits_) {
    blocks_ = 0;
    for (std::vector<Level>& levels : tracks_) {
      for (Level& level : levels) {
        std::sort(level.begin(), level.end(),
                  [](const Block& a, const Block& b) { return a.begin < b.begin; });
        Level merged;
        for (const Block& block : level) put(merged, block);
        blocks_ += merged.size();
        level = std::move(merged);
      }
    }
    if (blocks_ <= room_ / 4 * 3) return;
  }
}

void MergedCalls::append_blocks(std::string& out, std::size_t track) const {
  for (std::size_t level = 0; level < tracks_[track].size(); ++level) {
    for (const Block& block : tracks_[track][level]) {
      next_item(out) += '[';
      append_items(out, level, block.begin, block.end - block.begin, block.calls,
                   model::rounded(block.busy));
      out += ']';
    }
  }
}

}  // namespace formats::report
RECFN_NAMESPACE_END
