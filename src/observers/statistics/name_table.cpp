#include "observers/statistics/name_table.hpp"

#include <recfn/summary.hpp>

#include <algorithm>
#include <functional>

#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

// A head for each name, as long as the heads take at most 1 MiB and a sixteenth of the memory.
std::size_t head_count_for(std::size_t memory_limit, std::size_t names) noexcept {
  std::size_t count = 2048;
  while (count < std::min(names, std::size_t{1} << 17) &&
         2 * count * sizeof(void*) <= memory_limit / 16)
    count *= 2;
  return count;
}

Name& note_site(Name& name, std::uint32_t site) noexcept {
  const SiteInfo& info = site_info(site);
  // Release and acquire, so that whoever reads the id also sees what site_info() holds for it.
  for (std::uint32_t shown = name.site.load(std::memory_order_acquire); shown != site;) {
    const SiteInfo& other = site_info(shown);
    if (shown != 0 && !name.mixed_categories.load(std::memory_order_relaxed) &&
        other.category != info.category) {
      name.mixed_categories.store(true, std::memory_order_relaxed);
    }
    if (shown != 0 && model::place_rank(other.location.file, other.location.line) <=
                          model::place_rank(info.location.file, info.location.line))
      break;
    if (name.site.compare_exchange_strong(shown, site, std::memory_order_acq_rel)) break;
  }
  return name;
}

}  // namespace

NameTable::NameTable(Arena& arena, std::size_t memory_limit, std::size_t max_dynamic_names,
                     bool by_site) noexcept
    : arena_(arena),
      head_count_(head_count_for(memory_limit, max_dynamic_names)),
      heads_(static_cast<std::atomic<Name*>*>(
          arena.allocate(head_count_ * sizeof(void*), Need::essential))),
      dynamic_places_(max_dynamic_names),
      by_site_(by_site) {
  for (Name& name : overflow_) {
    name.text = Summary::overflow_name;
    name.overflow = true;
  }
  overflow_[1].async = true;
}

Name& NameTable::name_of(const Call& call) noexcept {
  Name* name = find_or_add(call);
  return name != nullptr ? note_site(*name, call.site_id()) : overflow_for(call);
}

Name& NameTable::overflow_for(const Call& call) noexcept {
  return note_site(overflow_[call.kind() == Kind::async ? 1 : 0], call.site_id());
}

Name* NameTable::find_or_add(const Call& call) noexcept {
  const std::string_view text = call.name();
  const bool async = call.kind() == Kind::async;
  const bool by_function = !call.has_dynamic_name() && site_info(call.site_id()).named_by_function;
  const std::uint32_t only_site = by_site_ || by_function ? call.site_id() : 0;
  const std::size_t hash = std::hash<std::string_view>{}(text) + only_site;
  std::atomic<Name*>& head = heads_[hash & (head_count_ - 1)];

  Name* fresh = nullptr;
  // Each acquire here pairs with the release of the exchange that added a name.
  Name* newest = head.load(std::memory_order_acquire);
  do {
    for (Name* name = newest; name != nullptr; name = name->same_hash) {
      if (name->hash != hash || name->async != async || name->only_site != only_site ||
          name->text != text)
        continue;
      if (fresh != nullptr && call.has_dynamic_name()) {
        dynamic_places_.fetch_add(1, std::memory_order_relaxed);
      }
      return name;
    }
    if (fresh == nullptr) fresh = make(call, hash, only_site);
    if (fresh == nullptr) return nullptr;
    fresh->same_hash = newest;
  } while (!head.compare_exchange_weak(newest, fresh, std::memory_order_acq_rel));
  return fresh;
}

Name* NameTable::make(const Call& call, std::size_t hash, std::uint32_t only_site) noexcept {
  const bool dynamic = call.has_dynamic_name();
  if (dynamic && !take_dynamic_place()) return nullptr;
  const std::string_view text = call.name();
  void* memory = dynamic ? arena_.allocate(sizeof(Name) + text.size(), Need::optional)
                         : arena_.allocate(sizeof(Name), Need::essential);
  if (memory == nullptr) return nullptr;

  Name* name = ::new (memory) Name;
  name->text = text;
  if (dynamic) {
    char* copy = static_cast<char*>(memory) + sizeof(Name);
    std::copy(text.begin(), text.end(), copy);
    name->text = {copy, text.size()};
  }
  name->hash = hash;
  name->only_site = only_site;
  name->async = call.kind() == Kind::async;
  return name;
}

bool NameTable::take_dynamic_place() noexcept {
  std::size_t left = dynamic_places_.load(std::memory_order_relaxed);
  do {
    if (left == 0) return false;
  } while (!dynamic_places_.compare_exchange_weak(left, left - 1, std::memory_order_relaxed));
  return true;
}

}  // namespace stats
RECFN_NAMESPACE_END
