// Finds the allocation hook, and has the programs that the command starts load it.
#pragma once

#include <recfn/detail/config.hpp>

#include <filesystem>

RECFN_NAMESPACE_BEGIN
namespace cli {

/// Changes this process's environment. `folder` lasts as long as the job, and may get a link to the
/// hook. Throws if the hook is not where an installation, a build or pip would have put it.
void preload_allocation_hook(const std::filesystem::path& folder);

}  // namespace cli
RECFN_NAMESPACE_END
