#include "formats/formats.hpp"

#include <algorithm>

#include "formats/chrome_json/gzip.hpp"
#include "formats/writers.hpp"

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
  const Path::string_type& name = path.native();
  const auto same = [](char lower, Path::value_type any) {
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

template <class Data>
void stream_to(Sink& sink, void (*writer)(const Data&, Output&), const Data& data) {
  Output out(sink);
  writer(data, out);
  out.flush();
}

}  // namespace

std::error_code unknown_extension(const Trace&) {
  return ExtensionErrors::make(ExtensionErrors::for_trace);
}

std::error_code unknown_extension(const Summary&) {
  return ExtensionErrors::make(ExtensionErrors::for_summary);
}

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
    case TraceFormat::json_gz:
      write_gzip(file, [&](Sink& packed) { stream_to(packed, write_chrome_json, trace); });
      return true;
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

}  // namespace formats

std::optional<TraceFormat> trace_format_of(const std::filesystem::path& path) {
  return formats::match_extension(path, formats::trace_extensions);
}

std::optional<SummaryFormat> summary_format_of(const std::filesystem::path& path) {
  return formats::match_extension(path, formats::summary_extensions);
}

RECFN_NAMESPACE_END
