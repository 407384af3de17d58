// Joins the formats, which know no OS, to a file, and gives failures the promised form.
#include "runtime/save.hpp"

#include <recfn/export.hpp>

#include <optional>
#include <stdexcept>
#include <string>

#include "export/formats.hpp"
#include "export/text.hpp"
#include "platform/atomic_file.hpp"
#include "platform/attempt.hpp"
#include "platform/process.hpp"
#include "runtime/path_pattern.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using Path = std::filesystem::path;

class FileSink final : public formats::Sink {
 public:
  explicit FileSink(const Path& path)
      : file_("recfn: cannot write '" + formats::printable(path.native()) + "'") {
    file_.open(path);
  }

  void write(std::string_view bytes) override { file_.write(bytes); }
  void commit() { file_.commit(); }

 private:
  platform::AtomicFile file_;
};

[[noreturn]] void reject_path(const Path& path, const std::string& why) {
  throw std::invalid_argument("recfn: cannot save '" + formats::printable(path.native()) +
                              "': " + why);
}

template <class Data, class Format>
void save_as(const Data& data, const Path& path, std::optional<Format> format) {
  if (!format) reject_path(path, formats::unknown_extension(data).message());
  FileSink file(path);
  if (!formats::write_as(data, *format, file)) {
    reject_path(path, "unknown format " + std::to_string(static_cast<int>(*format)));
  }
  file.commit();
}

template <class Data, class Format>
std::error_code try_save(const Data& data, const Path& path,
                         std::optional<Format> format) noexcept {
  return platform::attempt([&] {
    if (!format) throw std::system_error(formats::unknown_extension(data));
    save_as(data, path, format);
  });
}

}  // namespace

void save_text(std::string_view text, const Path& path) {
  FileSink file(path);
  file.write(text);
  file.commit();
}

void save_prometheus(const Summary& summary, PrometheusOptions options,
                     const std::filesystem::path& path) {
  for (auto& label : options.labels)
    label.second = expand_pid(label.second, platform::process_id());
  save_text(to_prometheus(summary, options), path);
}

}  // namespace runtime

void save(const Trace& trace, const std::filesystem::path& path) {
  runtime::save_as(trace, path, trace_format_of(path));
}

void save(const Summary& summary, const std::filesystem::path& path) {
  runtime::save_as(summary, path, summary_format_of(path));
}

void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format) {
  runtime::save_as(trace, path, std::optional(format));
}

void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format) {
  runtime::save_as(summary, path, std::optional(format));
}

void save(const Trace& trace, const std::filesystem::path& path, std::error_code& error) noexcept {
  error = runtime::try_save(trace, path, trace_format_of(path));
}

void save(const Summary& summary, const std::filesystem::path& path,
          std::error_code& error) noexcept {
  error = runtime::try_save(summary, path, summary_format_of(path));
}

void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format,
          std::error_code& error) noexcept {
  error = runtime::try_save(trace, path, std::optional(format));
}

void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format,
          std::error_code& error) noexcept {
  error = runtime::try_save(summary, path, std::optional(format));
}

RECFN_NAMESPACE_END
