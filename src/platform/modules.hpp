// The program and the shared libraries that it has loaded.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Looks for a module that imports or exports the symbol, and copies its path into `path`; a module
/// whose path holds `last_resort` is named only if there is no other. It gives nothing if no module
/// was loaded since the last call, and nothing in the child of a process with threads, where the
/// loader may be locked.
std::string_view find_new_module_with(std::string_view symbol, std::string_view last_resort,
                                      char* path, std::size_t size) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
