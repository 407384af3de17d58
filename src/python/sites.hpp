// Gives Python's names the sites that C++ guards get from the compiler. The library keeps a site
// for good, so their number is capped, and later names share a site whose name is dynamic.
// Everything here needs the GIL.
#pragma once

#include "python/interpreter.hpp"

#include <recfn/detail/site_record.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace python {

inline constexpr std::size_t most_named_sites = 4096;
inline constexpr std::size_t most_reserved_sites = 16384;
inline constexpr std::size_t most_dynamic_categories = 256;

/// One site of each kind. Never destroyed.
class Sites {
 public:
  Sites(std::string_view name, std::string_view category, const Location& location,
        detail::Naming naming);

  const detail::Site& of(Kind kind) const noexcept { return sites_[static_cast<int>(kind)]; }
  const char* function() const noexcept { return function_.c_str(); }
  bool is_dynamic() const noexcept { return sites_[0].naming == detail::Naming::dynamic; }
  bool is(std::string_view name, std::string_view category) const noexcept {
    return name_ == name && category_ == category;
  }

 private:
  std::string name_;
  std::string category_;
  std::string file_;
  std::string function_;
  detail::Site sites_[4];
};

/// For a name and a category, which may be null. Keeps no reference to either.
const Sites& find_sites(PyObject* name, PyObject* category);

/// The same from a second, larger allowance that passing names do not use up: for decorated
/// functions, and counters. Null once it is spent.
const Sites* reserve_sites(PyObject* name, PyObject* category, const Location& location);

}  // namespace python
RECFN_NAMESPACE_END
