// Saves what the public `save` has no form for.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/export.hpp>

#include <filesystem>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Replaces the file in one step, as `save` does. Throws std::system_error.
void save_text(std::string_view text, const std::filesystem::path& path);

/// As save_text, with this process's id for `%p` in the labels' values.
void save_prometheus(const Summary& summary, PrometheusOptions options,
                     const std::filesystem::path& path);

}  // namespace formats
RECFN_NAMESPACE_END
