// Fills in the parts of the paths and labels in Settings that come from the process's surroundings.
#pragma once

#include <recfn/detail/config.hpp>

#include "runtime/settings.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Expands `~/` and `%q{NAME}`, and ties relative paths to the working folder. Only `%p`, `%n` and
/// `%%` are left. A process that `has_starter` gets `%p` where a path would be its starter's too.
/// Mistakes go to the error handler.
void settle_paths(Settings& settings, bool has_starter);

}  // namespace runtime
RECFN_NAMESPACE_END
