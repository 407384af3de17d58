// Gives each distinct name one identity for all threads, so that a name either has a row of its own
// or is in the overflow row, whichever thread meets it.
#pragma once

#include <recfn/call.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "observers/statistics/storage.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

struct Name {
  std::string_view text{};
  std::size_t hash = 0;
  Name* same_hash = nullptr;
  bool async = false;
  bool overflow = false;
  /// The one site that has this Name, as for a function; or 0 if all with the same text share it.
  std::uint32_t only_site = 0;
  /// The site whose place it shows, and whose category it has unless `mixed_categories` is set.
  std::atomic<std::uint32_t> site{0};
  std::atomic<bool> mixed_categories{false};
};

/// Lock-free, and written only when a name is new.
class NameTable {
 public:
  NameTable(Arena& arena, std::size_t memory_limit, std::size_t max_dynamic_names,
            bool by_site) noexcept;

  bool has_memory() const noexcept { return heads_ != nullptr; }

  /// Finds or adds the call's name; gives the overflow name if there is no room.
  Name& name_of(const Call& call) noexcept;
  Name& overflow_for(const Call& call) noexcept;

 private:
  Name* find_or_add(const Call& call) noexcept;
  Name* make(const Call& call, std::size_t hash, std::uint32_t only_site) noexcept;
  bool take_dynamic_place() noexcept;

  Arena& arena_;
  std::size_t head_count_;
  std::atomic<Name*>* heads_;
  std::atomic<std::size_t> dynamic_places_;
  bool by_site_;
  Name overflow_[2];  // For synchronous scopes, and for async ones.
};

}  // namespace stats
RECFN_NAMESPACE_END
