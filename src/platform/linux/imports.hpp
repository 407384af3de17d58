// Changes which function other modules reach when they call one by name.
#pragma once

#include <recfn/detail/config.hpp>

#include <initializer_list>
#include <string_view>
#include <utility>

RECFN_NAMESPACE_BEGIN
namespace platform {

struct Redirection {
  std::string_view name;
  void* function;
};

/// For the modules that are loaded now. Call it only while the library is being loaded, when no
/// other module is half way through that. It does nothing but on x86-64 and ARM64.
void redirect_imports(std::initializer_list<Redirection> redirections) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
