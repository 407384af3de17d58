#include "cli/results.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/atomic_file.hpp"
#include "base/path_pattern.hpp"
#include "base/path_text.hpp"
#include "cli/terminal.hpp"
#include "formats/reading/readers.hpp"
#include "runtime/paths.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

void save_summary(const Summary& summary, const std::filesystem::path& path,
                  const runtime::Settings& settings, std::uint32_t process) {
  const std::optional<SummaryFormat> format = summary_format_of(path);
  if (format == SummaryFormat::html) return save(summary, path);
  PrometheusOptions prometheus = settings.metrics.prometheus;
  for (auto& label : prometheus.labels) label.second = base::expand_pid(label.second, process);
  base::AtomicFile file(path);
  file.write(format == SummaryFormat::prometheus ? to_prometheus(summary, prometheus)
             : format == SummaryFormat::csv      ? to_csv(summary, settings.table)
             : format == SummaryFormat::json     ? to_json(summary, settings.table)
                                                 : to_table(summary, settings.table));
  file.commit();
}

// As after RECFN=summary=%p.json,out=%p.pftrace.
void warn_of_one_run_in_two_formats(const std::vector<std::string>& files) {
  std::map<std::filesystem::path, std::string> by_stem;
  for (const std::string& file : files) {
    std::filesystem::path stem = base::path_from(file);
    if (stem.extension() == ".gz") stem.replace_extension();
    const auto [known, added] = by_stem.emplace(stem.replace_extension(), file);
    if (!added && known->second != file && trace_format_of(base::path_from(file))) {
      tell("'" + known->second + "' and '" + file + "' may be the same run, counted twice");
    }
  }
}

}  // namespace

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(base::path_from(folder))) {
    const std::optional<TraceFormat> format = trace_format_of(entry.path());
    const bool is_readable = format && format != TraceFormat::folded && format != TraceFormat::html;
    if (is_readable && entry.path().filename().native()[0] != '.')
      files.push_back(base::text_of(entry.path()));
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> with_folders_opened(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code told_when_read;
    const std::vector<std::string> more =
        std::filesystem::is_directory(base::path_from(path), told_when_read) ? files_in(path)
                                                                             : std::vector{path};
    if (more.empty())
      throw std::invalid_argument("the folder '" + path +
                                  "' has no .json, .json.gz or .pftrace file");
    files.insert(files.end(), more.begin(), more.end());
  }
  warn_of_one_run_in_two_formats(files);
  return files;
}

std::variant<Trace, Summary> load_one_of(const std::vector<std::string>& files, std::size_t index) {
  std::optional<Progress> progress(std::in_place, "Reading " + std::to_string(index + 1) + " of " +
                                                      std::to_string(files.size()) + ": " +
                                                      files[index]);
  std::variant<Trace, Summary> result = load(base::path_from(files[index]));
  progress.reset();
  const Trace* trace = std::get_if<Trace>(&result);
  if (trace != nullptr && trace->reason.find(formats::cut_off_reason) != std::string::npos)
    tell("'" + files[index] + "' was cut off, so its later scopes are missing");
  return result;
}

void prepare_outputs(runtime::Settings& settings) {
  // These two are each process's own to write.
  settings.metrics_file.clear();
  settings.recorder.dump_path.clear();
  runtime::settle_paths(settings, false);
  for (const auto* patterns : {&settings.summary_files, &settings.trace_files}) {
    for (const std::string& pattern : *patterns) {
      if (base::has_pid(base::text_of(base::path_from(pattern).parent_path()))) continue;
      if (const int error = base::why_not_writable(base::path_from(base::expand_pid(pattern, 0))))
        throw std::system_error(error, std::generic_category(), "cannot write '" + pattern + "'");
    }
  }
}

void write_summaries(std::vector<Summary> parts, const runtime::Settings& settings,
                     std::uint32_t process, std::FILE* screen) {
  if (!settings.wants_summary()) return;
  const Summary summary = merge(
      std::move(parts), {settings.grouping.group_by_process, settings.grouping.group_by_site});
  for (const std::string& pattern : settings.summary_files) {
    save_summary(summary, base::path_from(base::expand_pid(pattern, process)), settings, process);
  }
  if (settings.print_summary) print_table(screen, to_table(summary, settings.table));
}

void write_traces(std::vector<Trace> parts, const runtime::Settings& settings,
                  std::uint32_t process) {
  if (settings.trace_files.empty()) return;
  const Trace trace = parts.size() == 1 ? std::move(parts[0]) : merge(std::move(parts));
  for (const std::string& pattern : settings.trace_files) {
    const std::string path = base::expand_pid(pattern, process);
    const Progress progress("Writing " + path);
    save(trace, base::path_from(path));
  }
}

}  // namespace cli
RECFN_NAMESPACE_END
