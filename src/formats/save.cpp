// Joins the formats, which know no OS, to a file, and gives failures the promised form.
#include "formats/save.hpp"

#include <recfn/export.hpp>

#include <optional>
#include <stdexcept>
#include <string>

#include "base/atomic_file.hpp"
#include "base/attempt.hpp"
#include "base/path_pattern.hpp"
#include "base/text.hpp"
#include "formats/formats.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using Path = std::filesystem::path;

class FileSink final : public Sink {
 public:
  explicit FileSink(const Path& path) : file_(path) {}

  void write(std::string_view bytes) override { file_.write(bytes); }
  void commit() { file_.commit(); }

 private:
  base::AtomicFile file_;
};

[[noreturn]] void reject_path(const Path& path, const std::string& why) {
  throw std::invalid_argument("recfn: cannot save '" + base::printable(path.native()) +
                              "': " + why);
}

template <class Data, class Format>
void save_as(const Data& data, const Path& path, std::optional<Format> format) {
  if (!format) reject_path(path, unknown_extension(data).message());
  FileSink file(path);
  if (!write_as(data, *format, file)) {
    reject_path(path, "unknown format " + std::to_string(static_cast<int>(*format)));
  }
  file.commit();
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

void save_text(std::string_view text, const Path& path) {
  base::AtomicFile file(path);
  file.write(text);
  file.commit();
}

void save_prometheus(const Summary& summary, PrometheusOptions options,
                     const std::filesystem::path& path) {
  for (auto& label : options.labels)
    label.second = base::expand_pid(label.second, platform::process_id());
  save_text(to_prometheus(summary, options), path);
}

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
