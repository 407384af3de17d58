// The words and figures of a Diff, the same in a terminal, in Markdown and in HTML.
#pragma once

#include <recfn/diff_export.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// This many columns hold text, and the rest figures. Only the first holds users' text.
inline constexpr std::size_t diff_label_columns = 2;

/// Those that any row has, on either side.
std::vector<model::MeasureInfo> diff_measures(const Diff& diff);

std::vector<std::string> diff_titles(const std::vector<model::MeasureInfo>& measures);
/// Printable, but not yet escaped for any markup.
std::vector<std::string> diff_cells(const ScopeDiff& row,
                                    const std::vector<model::MeasureInfo>& measures);
/// The sentences under a table that shows so many rows.
std::vector<std::string> diff_notes(const Diff& diff, std::size_t shown);

std::string signed_time(std::chrono::nanoseconds time);
std::string call_count(double calls);

inline std::size_t rows_to_show(const Diff& diff, const DiffTableOptions& options) {
  return options.limit == 0 ? diff.rows.size() : std::min(diff.rows.size(), options.limit);
}

/// 1 for a gain in time, -1 for a loss, and 0 for no change or one within the noise.
inline int direction_of(const ScopeDiff& row) {
  if (row.within_noise() || row.change().count() == 0) return 0;
  return row.change().count() > 0 ? 1 : -1;
}

}  // namespace formats
RECFN_NAMESPACE_END
