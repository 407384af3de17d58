// Gives Python's names the sites that C++ guards get from the compiler. The library keeps a site
// for good, so their number is capped, and later names share a site whose name is dynamic.
// Everything here needs the GIL.
#pragma once

#include "python/interpreter.hpp"

#include <recfn/runtime_site.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace python {

inline constexpr std::size_t most_named_sites = 4096;
inline constexpr std::size_t most_reserved_sites = 16384;
inline constexpr std::size_t most_dynamic_categories = 256;

/// For a name and a category, which may be null. Keeps no reference to either.
const RuntimeSite& find_site(PyObject* name, PyObject* category);

/// The same from a second, larger allowance that passing names do not use up: for decorated
/// functions, and counters. Null once it is spent.
const RuntimeSite* reserve_site(PyObject* name, PyObject* category, const Location& location);

/// What `reserve_site` was given for a site of its making. It searches them all.
Location location_of(const RuntimeSite& site) noexcept;

}  // namespace python
RECFN_NAMESPACE_END
