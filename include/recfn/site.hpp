// A site is one guard in the source. The library copies its strings when it is first observed.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN

enum class Kind : std::uint8_t { scope, async, instant, counter };

struct Location {
  std::string_view file{};
  std::string_view function{};
  std::uint32_t line = 0;
};

/// Lives until the process ends, even if the guard's own code is unloaded. Each string is followed
/// by a terminator.
struct SiteInfo {
  std::string_view name{};  ///< Empty if the name is dynamic.
  std::string_view category{};
  Location location{};
  Kind kind = Kind::scope;
  bool dynamic_name = false;
  /// The name is that of the guard's function, as with RECFN_FUNCTION. `signature` may say more.
  bool named_by_function = false;
  /// It is a RECFN_SCOPE or the like, which cannot be ended early or moved.
  bool ends_with_block = false;
  /// Its calls come from PyTorch, through RuntimeSite::begin_torch_op().
  bool from_torch = false;
  std::string_view signature{};
};

/// What is known of a Call::site_id(); empty for any other number. Async-signal-safe.
RECFN_API const SiteInfo& site_info(std::uint32_t site_id) noexcept;

RECFN_NAMESPACE_END
