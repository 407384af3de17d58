// Keeps measurements for later. The JSON form is versioned, and every version stays readable.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <recfn/detail/config.hpp>
#include <recfn/timer/compare.hpp>
#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN

/// Every measurement with its raw samples, not merged. Bytes that are not UTF-8 become U+FFFD.
RECFN_API std::string to_json(const Compare& compare);

/// Reads what to_json wrote, or Google Benchmark's JSON without its failed and skipped runs. For
/// damaged text, throws std::invalid_argument that says where, or sets std::errc::bad_message. Text
/// of over 256 MiB, 250,000 measurements or 20 million block times is std::errc::file_too_large,
/// and a lack of memory not_enough_memory, as a std::system_error.
RECFN_API std::vector<Measurement> parse_measurements(std::string_view json);
RECFN_API std::vector<Measurement> parse_measurements(std::string_view json,
                                                      std::error_code& error) noexcept;

/// Writes the format that the extension names: .json, .csv, .md, .svg or .txt. An older file
/// survives a failure. Throws std::invalid_argument for another extension, and std::system_error.
RECFN_API void save(const Compare& compare, const std::filesystem::path& path);
RECFN_API void save(const Compare& compare, const std::filesystem::path& path,
                    std::error_code& error) noexcept;

/// Reads a saved .json file. Fails as parse_measurements does, or with std::system_error. A pipe or
/// a device may keep it waiting for 2 s in all.
RECFN_API std::vector<Measurement> load_measurements(const std::filesystem::path& path);
RECFN_API std::vector<Measurement> load_measurements(const std::filesystem::path& path,
                                                     std::error_code& error) noexcept;

RECFN_NAMESPACE_END
