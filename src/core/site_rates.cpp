#include "core/site_rates.hpp"

#include <charconv>
#include <stdexcept>
#include <string>

#include "core/site_table.hpp"
#include "core/text.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

std::uint64_t first_threshold(const ObserverSpec& spec, const SiteInfo& site) noexcept {
  const bool wanted = passes_filter(spec.categories, site.category) &&
                      (site.dynamic_name || passes_filter(spec.names, site.name));
  return wanted ? Threshold::of(spec.site_rate) : Threshold::filtered;
}

}  // namespace

void check_rate(const char* what, double rate) {
  if (rate >= 0 && rate <= 1) return;
  char digits[32];
  char* end = std::to_chars(digits, digits + sizeof digits, rate).ptr;
  throw std::invalid_argument(std::string("recfn: ") + what + " must be in [0, 1], not " +
                              std::string(digits, end));
}

bool prepare_site_table(Record& record) noexcept {
  SiteThreshold* table = record.site_table.load();
  if (table == nullptr) {
    table = static_cast<SiteThreshold*>(
        platform::allocate_pages(limits::sites * sizeof(SiteThreshold)));
    if (table == nullptr) return false;
    record.site_table.store(table);
  }
  const std::uint32_t bound = site_id_bound();
  for (std::uint32_t id = 1; id < bound; ++id) {
    const SiteInfo* site = find_site(id);
    table[id].store(site != nullptr ? first_threshold(record.spec, *site) : Threshold::unknown,
                    std::memory_order_relaxed);
  }
  return true;
}

std::uint64_t resolve_site(Record& record, std::uint32_t site_id) noexcept {
  SiteThreshold& cell = record.site_table.load()[site_id];
  std::uint64_t known = cell.load(std::memory_order_relaxed);
  if (known != Threshold::unknown) return known;
  const std::uint64_t first = first_threshold(record.spec, site_info(site_id));
  return cell.compare_exchange_strong(known, first, std::memory_order_relaxed) ? first : known;
}

void set_site_rate(Record& record, std::uint32_t site_id, double rate) {
  check_rate("a site's sampling rate", rate);
  if ((record.spec.wants & wants_site_rates) == 0) {
    throw std::invalid_argument("recfn: set_site_rate needs an observer with sampling_sites()");
  }
  if (find_site(site_id) == nullptr) {
    throw std::invalid_argument("recfn: no site has the id " + std::to_string(site_id));
  }
  if (resolve_site(record, site_id) != Threshold::filtered) {
    record.site_table.load()[site_id].store(Threshold::of(rate), std::memory_order_relaxed);
  }
}

}  // namespace detail
RECFN_NAMESPACE_END
