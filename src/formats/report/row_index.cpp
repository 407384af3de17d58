#include "formats/report/row_index.hpp"

#include <string_view>
#include <unordered_map>

#include "base/text.hpp"
#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

RowIndex::RowIndex(const Trace& trace, const std::vector<const ScopeStats*>& listed)
    : trace_(trace),
      listed_(listed.size()),
      names_(model::distinct_names(trace)),
      rows_(names_.size()),
      throttled_(listed.size()) {
  for (const bool async : {false, true}) {
    std::unordered_map<std::string_view, std::uint32_t> by_name;
    for (std::uint32_t row = 0; row < listed.size(); ++row) {
      if (listed[row]->async == async) by_name.emplace(listed[row]->name, row);
    }
    for (std::size_t slot = 0; slot < names_.size(); ++slot) {
      const auto [entry, added] =
          by_name.try_emplace(names_[slot], static_cast<std::uint32_t>(size()));
      if (added) throttled_.push_back(0);
      rows_[slot][async ? 1 : 0] = entry->second;
      const Trace::Site& site = model::site_at(trace, slot);
      if (site.throttled || site.muted) throttled_[entry->second] = 1;
    }
  }
}

void RowIndex::append_reference(std::string& out, std::uint32_t site, bool async) const {
  const std::uint32_t row = row_of(site, async);
  if (row < listed_) {
    base::append_number(out, row);
  } else {
    base::append_json_string(out, names_[model::site_slot(trace_, site)]);
  }
}

}  // namespace formats::report
RECFN_NAMESPACE_END
