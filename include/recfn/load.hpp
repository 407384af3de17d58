// Reads saved results back, and joins the results of several processes. Every function here may be
// called from any thread, and ignores the locale.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include <cstddef>
#include <filesystem>
#include <system_error>
#include <variant>
#include <vector>

RECFN_NAMESPACE_BEGIN

struct LoadOptions {
  /// A file is refused as soon as the data taken from it passes this many bytes.
  std::size_t memory_limit = std::size_t{2} << 30;
};

/// Reads a .pftrace that recfn wrote, several of them joined end to end, or Chrome's JSON from any
/// producer. The content tells the format, and whether it is gzipped. A file that was cut off gives
/// its whole events, and what could not be read is counted in `Trace::lost`. Throws
/// std::system_error, whose message names the file and the cause.
RECFN_API Trace load_trace(const std::filesystem::path& path, const LoadOptions& options = {});

/// These set or clear `error`, give an empty trace if they set it, and never throw. The code equals
/// std::errc::invalid_argument if the file is no trace, std::errc::bad_message if it is damaged,
/// and std::errc::file_too_large at a limit.
RECFN_API Trace load_trace(const std::filesystem::path& path, std::error_code& error) noexcept;
RECFN_API Trace load_trace(const std::filesystem::path& path, const LoadOptions& options,
                           std::error_code& error) noexcept;

/// One timeline of several traces, whose processes stay apart even if their ids are equal. Traces
/// of one machine are aligned by `origin`, and those of different machines by `wall_origin`.
RECFN_API Trace merge(std::vector<Trace> traces);

/// Reads a summary's .json, or summarizes any file that `load_trace` reads, and fails as that does.
/// Release 1.0 saved no histograms, so of its files only p50, p90 and p99 are true quantiles.
RECFN_API Summary load_summary(const std::filesystem::path& path, const LoadOptions& options = {});
RECFN_API Summary load_summary(const std::filesystem::path& path, std::error_code& error) noexcept;

/// Gives whichever the file holds.
RECFN_API std::variant<Trace, Summary> load(const std::filesystem::path& path,
                                            const LoadOptions& options = {});

RECFN_NAMESPACE_END
