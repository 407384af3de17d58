// Picks a format by extension, and turns failures into the exceptions or codes that `save`
// promises.
#include <recfn/export.hpp>

#include <pthread.h>

#include <algorithm>
#include <new>
#include <stdexcept>

#include "export/atomic_file.hpp"
#include "export/gzip.hpp"
#include "export/text.hpp"
#include "export/writers.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using Path = std::filesystem::path;

template <class Format>
using Extension = std::pair<std::string_view, Format>;

constexpr Extension<TraceFormat> trace_extensions[] = {{".json", TraceFormat::json},
                                                       {".json.gz", TraceFormat::json_gz},
                                                       {".pftrace", TraceFormat::perfetto},
                                                       {".folded", TraceFormat::folded},
                                                       {".html", TraceFormat::html}};

constexpr Extension<SummaryFormat> summary_extensions[] = {{".txt", SummaryFormat::table},
                                                           {".csv", SummaryFormat::csv},
                                                           {".json", SummaryFormat::json},
                                                           {".prom", SummaryFormat::prometheus},
                                                           {".html", SummaryFormat::html}};

template <class Format, std::size_t count>
std::optional<Format> match_extension(const Path& path, const Extension<Format> (&known)[count]) {
  const std::string& name = path.native();
  const auto same = [](char lower, char any) {
    return lower == (any >= 'A' && any <= 'Z' ? any - 'A' + 'a' : any);
  };
  for (const auto& [extension, format] : known) {
    if (name.size() >= extension.size() &&
        std::equal(extension.rbegin(), extension.rend(), name.rbegin(), same)) {
      return format;
    }
  }
  return std::nullopt;
}

template <class Format, std::size_t count>
std::string list_extensions(const Extension<Format> (&known)[count]) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) {
    list += i == 0 ? "" : i + 1 < count ? ", " : " or ";
    list += known[i].first;
  }
  return list;
}

/// A category of its own lets even an error_code say which extensions are known.
class ExtensionErrors final : public std::error_category {
 public:
  enum Code { for_trace = 1, for_summary };

  static std::error_code make(Code code) {
    // Never destroyed, as files are saved at exit.
    static const auto* const category = new ExtensionErrors;
    return {code, *category};
  }

  const char* name() const noexcept override { return "recfn.save"; }

  std::string message(int code) const override {
    return code == for_trace
               ? "unknown extension; a trace is saved as " + list_extensions(trace_extensions)
               : "unknown extension; a summary is saved as " + list_extensions(summary_extensions);
  }

  std::error_condition default_error_condition(int /*code*/) const noexcept override {
    return std::errc::invalid_argument;
  }
};

[[noreturn]] void reject_path(const Path& path, const std::string& why) {
  throw std::invalid_argument("recfn: cannot save '" + printable(path.native()) + "': " + why);
}

/// Writing is a cancellation point, and unwinding through a noexcept `save` would end the process.
class NoCancellation {
 public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  ~NoCancellation() { pthread_setcancelstate(before_, &before_); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

template <class Data>
void stream_to(Sink& sink, void (*writer)(const Data&, Output&), const Data& data) {
  Output out(sink);
  writer(data, out);
  out.flush();
}

/// These two return false for a value that is not a format.
bool write_as(const Trace& trace, TraceFormat format, Sink& file) {
  switch (format) {
    case TraceFormat::json:
      stream_to(file, write_chrome_json, trace);
      return true;
    case TraceFormat::perfetto:
      stream_to(file, write_perfetto, trace);
      return true;
    case TraceFormat::folded:
      stream_to(file, write_folded, trace);
      return true;
    case TraceFormat::html:
      stream_to<Trace>(file, write_html, trace);
      return true;
    case TraceFormat::json_gz: {
      Gzip gzip(file);
      stream_to(gzip, write_chrome_json, trace);
      gzip.finish();
      return true;
    }
  }
  return false;
}

bool write_as(const Summary& summary, SummaryFormat format, Sink& file) {
  switch (format) {
    case SummaryFormat::table:
      file.write(to_table(summary));
      return true;
    case SummaryFormat::csv:
      file.write(to_csv(summary));
      return true;
    case SummaryFormat::json:
      file.write(to_json(summary));
      return true;
    case SummaryFormat::prometheus:
      file.write(to_prometheus(summary));
      return true;
    case SummaryFormat::html:
      stream_to<Summary>(file, write_html, summary);
      return true;
  }
  return false;
}

template <class Data, class Format>
void save_as(const Data& data, const Path& path, Format format) {
  const NoCancellation no_cancellation;
  AtomicFile file(path);
  file.open();
  if (!write_as(data, format, file)) {
    reject_path(path, "unknown format " + std::to_string(static_cast<int>(format)));
  }
  file.commit();
}

template <class Data, class Format>
std::error_code try_save(const Data& data, const Path& path, std::optional<Format> format,
                         ExtensionErrors::Code unknown) noexcept {
  try {
    if (!format) return ExtensionErrors::make(unknown);
    save_as(data, path, *format);
    return {};
  } catch (const std::system_error& failure) {
    return failure.code();
  } catch (const std::bad_alloc&) {
    return std::make_error_code(std::errc::not_enough_memory);
  } catch (const std::exception&) {
    return std::make_error_code(std::errc::invalid_argument);
  }
}

}  // namespace
}  // namespace formats

std::optional<TraceFormat> trace_format_of(const std::filesystem::path& path) {
  return formats::match_extension(path, formats::trace_extensions);
}

std::optional<SummaryFormat> summary_format_of(const std::filesystem::path& path) {
  return formats::match_extension(path, formats::summary_extensions);
}

void save(const Trace& trace, const std::filesystem::path& path) {
  using namespace formats;
  const std::optional<TraceFormat> format = trace_format_of(path);
  if (!format) reject_path(path, ExtensionErrors::make(ExtensionErrors::for_trace).message());
  save_as(trace, path, *format);
}

void save(const Summary& summary, const std::filesystem::path& path) {
  using namespace formats;
  const std::optional<SummaryFormat> format = summary_format_of(path);
  if (!format) reject_path(path, ExtensionErrors::make(ExtensionErrors::for_summary).message());
  save_as(summary, path, *format);
}

void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format) {
  formats::save_as(trace, path, format);
}

void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format) {
  formats::save_as(summary, path, format);
}

void save(const Trace& trace, const std::filesystem::path& path, std::error_code& error) noexcept {
  error =
      formats::try_save(trace, path, trace_format_of(path), formats::ExtensionErrors::for_trace);
}

void save(const Summary& summary, const std::filesystem::path& path,
          std::error_code& error) noexcept {
  error = formats::try_save(summary, path, summary_format_of(path),
                            formats::ExtensionErrors::for_summary);
}

void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format,
          std::error_code& error) noexcept {
  error =
      formats::try_save(trace, path, std::optional(format), formats::ExtensionErrors::for_trace);
}

void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format,
          std::error_code& error) noexcept {
  error = formats::try_save(summary, path, std::optional(format),
                            formats::ExtensionErrors::for_summary);
}

RECFN_NAMESPACE_END
