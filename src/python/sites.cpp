#include "python/sites.hpp"

#include <recfn/uncounted_allocations.hpp>

#include <filesystem>
#include <map>
#include <tuple>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

constexpr std::string_view default_category = "default";

// Open addressing, never more than half full.
struct NamedSlot {
  std::size_t hash;
  const RuntimeSite* site;
};
NamedSlot named_slots[2 * most_named_sites];
std::size_t named_count = 0;

// A str keeps its hash. A subclass's own __hash__ is passed over, since it could run any code.
std::size_t hash_of(PyObject* text) noexcept {
  return static_cast<std::size_t>(PyUnicode_Type.tp_hash(text));
}

const RuntimeSite& dynamic_site(std::string_view category) {
  static auto& known = *new std::map<std::string, RuntimeSite, std::less<>>;
  auto found = known.find(category);
  if (found != known.end()) return found->second;
  if (known.size() >= most_dynamic_categories) category = "(other)";
  return known.try_emplace(std::string(category), RuntimeSite::DynamicName{}, category)
      .first->second;
}

RECFN_DETAIL_NOINLINE const RuntimeSite& add_site(NamedSlot& slot, std::size_t hash,
                                                  std::string_view name,
                                                  std::string_view category) {
  const UncountedAllocations not_counted;
  if (named_count == most_named_sites || name.size() > limits::dynamic_name_bytes) {
    return dynamic_site(category);
  }
  slot = {hash, new RuntimeSite(name, category)};
  ++named_count;
  return *slot.site;
}

RECFN_DETAIL_INLINE const RuntimeSite& look_up(std::size_t hash, std::string_view name,
                                               std::string_view category) {
  for (std::size_t index = hash;; ++index) {
    NamedSlot& slot = named_slots[index % std::size(named_slots)];
    if (slot.site == nullptr) return add_site(slot, hash, name, category);
    if (slot.hash == hash && slot.site->name() == name && slot.site->category() == category)
      return *slot.site;
  }
}

// Such as "physics.World.update". A package's own file goes by the name of its folder.
std::string with_module(const Location& location) {
  const std::filesystem::path file(location.file);
  const std::filesystem::path module =
      file.stem() == "__init__" ? file.parent_path().filename() : file.stem();
  return module.empty() ? "" : module.native() + "." + std::string(location.function);
}

RuntimeSite site_for(std::string_view name, std::string_view category, const Location& location) {
  if (name != location.function)
    return RuntimeSite(name, category, location.file, location.line, location.function);
  return RuntimeSite(RuntimeSite::FunctionName{name, with_module(location)}, category,
                     location.file, location.line);
}

struct ReservedSite {
  ReservedSite(std::string_view name, std::string_view category, const Location& location)
      : site(site_for(name, category, location)), function(location.function) {}

  RuntimeSite site;
  std::string function;
};

// The name, the category, the file and the line.
using ReservedKey = std::tuple<std::string, std::string, std::string, std::uint32_t>;

std::map<ReservedKey, ReservedSite>& reserved_sites() {
  static auto& all = *new std::map<ReservedKey, ReservedSite>;
  return all;
}

}  // namespace

const RuntimeSite& find_site(PyObject* name, PyObject* category) {
  if (category == nullptr) return look_up(hash_of(name), Utf8(name).view(), default_category);
  return look_up(hash_of(name) + 31 * hash_of(category), Utf8(name).view(), Utf8(category).view());
}

const RuntimeSite* reserve_site(PyObject* name, PyObject* category, const Location& location) {
  const UncountedAllocations not_counted;
  auto& known = reserved_sites();
  const ReservedKey key(Utf8(name).view(), category ? Utf8(category).view() : default_category,
                        location.file, location.line);
  if (known.size() >= most_reserved_sites && known.count(key) == 0) return nullptr;
  return &known.try_emplace(key, std::get<0>(key), std::get<1>(key), location).first->second.site;
}

Location location_of(const RuntimeSite& site) noexcept {
  for (const auto& [key, reserved] : reserved_sites()) {
    if (&reserved.site == &site) return {std::get<2>(key), reserved.function, std::get<3>(key)};
  }
  return {};
}

}  // namespace python
RECFN_NAMESPACE_END
