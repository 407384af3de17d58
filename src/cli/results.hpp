// Reading, joining and writing results, for all verbs.
#pragma once

#include <recfn/load.hpp>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "runtime/settings.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

/// A folder stands for the .json, .json.gz and .pftrace files in it, in the order of their names.
std::vector<std::string> files_in(const std::string& folder);
/// Throws for a folder that has none.
std::vector<std::string> with_folders_opened(const std::vector<std::string>& paths);

/// Reads `files[index]`, and shows progress.
std::variant<Trace, Summary> load_one_of(const std::vector<std::string>& files, std::size_t index);

/// Expands the output paths, all but their `%p`. Throws if the folder of one takes no files.
void prepare_outputs(runtime::Settings& settings);

/// These merge their parts, and write every file and table that the settings ask for.
void write_summaries(std::vector<Summary> parts, const runtime::Settings& settings,
                     std::uint32_t process, std::FILE* screen);
void write_traces(std::vector<Trace> parts, const runtime::Settings& settings,
                  std::uint32_t process);

}  // namespace cli
RECFN_NAMESPACE_END
