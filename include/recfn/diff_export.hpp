// Turns a Diff into text and files, with the same promises as <recfn/export.hpp>.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/diff.hpp>

#include <cstddef>
#include <filesystem>
#include <string>
#include <system_error>

RECFN_NAMESPACE_BEGIN

struct DiffTableOptions {
  /// The most rows to show, or 0 for all.
  std::size_t limit = 0;
  /// Lets `to_table` show gains in red and losses in green, on a terminal.
  bool color = false;
};

RECFN_API std::string to_table(const Diff& diff, const DiffTableOptions& options = {});
/// For a pull request. It leaves out the rows that would take it past GitHub's 65,536 characters.
RECFN_API std::string to_markdown(const Diff& diff, const DiffTableOptions& options = {});
RECFN_API std::string to_json(const Diff& diff, const DiffTableOptions& options = {});
/// One page that needs no other file: a differential flame graph, and the table.
RECFN_API std::string to_html(const Diff& diff, const DiffTableOptions& options = {});

/// Writes .txt, .md, .json or .html, and fails as `save` does for a Summary.
RECFN_API void save(const Diff& diff, const std::filesystem::path& path,
                    const DiffTableOptions& options = {});
RECFN_API void save(const Diff& diff, const std::filesystem::path& path,
                    std::error_code& error) noexcept;

RECFN_NAMESPACE_END
