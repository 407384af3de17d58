#include "model/names.hpp"

#include <map>
#include <unordered_map>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

/// Which function has a spelling, by the index of its first site.
class Owners {
 public:
  static constexpr std::size_t given_name = ~std::size_t{0};

  void add(std::string_view spelling, std::size_t function) {
    std::size_t& owner = owners_.try_emplace(std::string(spelling), function).first->second;
    if (owner != function) owner = several;
  }
  bool is_shared(std::string_view spelling) const {
    return owners_.at(std::string(spelling)) == several;
  }

 private:
  static constexpr std::size_t several = given_name - 1;
  std::unordered_map<std::string, std::size_t> owners_;
};

std::string shortest_own_spelling(const base::SiteName& site, const Owners& owners) {
  std::string name;
  const bool found = site.any_spelling([&](std::string_view spelling) {
    name = spelling;
    return spelling != site.name && !owners.is_shared(spelling);
  });
  if (found || site.file.empty()) return name;
  return std::string(site.signature.empty() ? site.name : site.signature)
      .append(" at ")
      .append(site.file)
      .append(":" + std::to_string(site.line));
}

}  // namespace

std::vector<std::string> distinct_names(const std::vector<base::SiteName>& sites) {
  std::vector<std::string> names;
  names.reserve(sites.size());
  for (const base::SiteName& site : sites) names.emplace_back(site.name);

  using View = std::string_view;
  std::map<std::tuple<View, View, View, std::uint32_t>, std::size_t> functions;
  std::vector<std::size_t> first_sites(sites.size(), Owners::given_name);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const base::SiteName& site = sites[i];
    if (!site.by_function) continue;
    // One function may have several guards.
    const std::uint32_t line =
        site.signature.find('(') != View::npos && !site.is_lambda() ? 0 : site.line;
    first_sites[i] =
        functions.try_emplace({site.name, site.signature, site.file, line}, i).first->second;
  }
  if (functions.empty()) return names;

  Owners owners;
  for (std::size_t i = 0; i < sites.size(); ++i) owners.add(sites[i].name, first_sites[i]);
  std::vector<std::size_t> ambiguous;
  for (const auto& [key, i] : functions) {
    if (sites[i].is_lambda() || owners.is_shared(sites[i].name)) ambiguous.push_back(i);
  }
  for (const std::size_t i : ambiguous) {
    sites[i].any_spelling([&](View spelling) { return owners.add(spelling, i), false; });
  }
  for (const std::size_t i : ambiguous) names[i] = shortest_own_spelling(sites[i], owners);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (first_sites[i] < i) names[i] = names[first_sites[i]];
  }
  return names;
}

std::vector<std::string> distinct_names(const Trace& trace) {
  std::vector<base::SiteName> sites;
  sites.reserve(trace.sites.size() + 1);
  for (std::size_t slot = 0; slot <= trace.sites.size(); ++slot) {
    const Trace::Site& site = site_at(trace, slot);
    sites.push_back({site.name, site.named_by_function, site.signature, site.file, site.line});
  }
  return distinct_names(sites);
}

}  // namespace model
RECFN_NAMESPACE_END
