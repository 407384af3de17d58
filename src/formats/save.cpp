// The public `save`: picks the format, and gives failures the promised form.
#include <recfn/export.hpp>

#include <optional>
#include <stdexcept>
#include <string>

#include "base/attempt.hpp"
#include "base/path_text.hpp"
#include "base/text.hpp"
#include "formats/file_sink.hpp"
#include "formats/formats.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using Path = std::filesystem::path;

[[noreturn]] void reject_path(const Path& path, const std::string& why) {
  throw std::invalid_argument("recfn: cannot save '" + base::printable(base::text_of(path)) +
                              "': " + why);
}

template <class Data, class Format>
void save_as(const Data& data, const Path& path, std::optional<Format> format) {
  if (!format) reject_path(path, unknown_extension(data).message());
  FileSink sink(path);
  if (!write_as(data, *format, sink)) {
    reject_path(path, "unknown format " + std::to_string(static_cast<int>(*format)));
  }
  sink.file.commit();
}

template <class Data, class Format>
std::error_code try_save(const Data& data, const Path& path,
                         std::optional<Format> format) noexcept {
  return base::attempt([&] {
    if (!format) throw std::system_error(unknown_extension(data));
    save_as(data, path, format);
  });
}

}  // namespace
}  // namespace formats

void save(const Trace& trace, const std::filesystem::path& path) {
  formats::save_as(trace, path, trace_format_of(path));
}

void save(const Summary& summary, const std::filesystem::path& path) {
  formats::save_as(summary, path, summary_format_of(path));
}

void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format) {
  formats::save_as(trace, path, std::optional(format));
}

void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format) {
  formats::save_as(summary, path, std::optional(format));
}

void save(const Trace& trace, const std::filesystem::path& path, std::error_code& error) noexcept {
  error = formats::try_save(trace, path, trace_format_of(path));
}

void save(const Summary& summary, const std::filesystem::path& path,
          std::error_code& error) noexcept {
  error = formats::try_save(summary, path, summary_format_of(path));
}

void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format,
          std::error_code& error) noexcept {
  error = formats::try_save(trace, path, std::optional(format));
}

void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format,
          std::error_code& error) noexcept {
  error = formats::try_save(summary, path, std::optional(format));
}

RECFN_NAMESPACE_END
