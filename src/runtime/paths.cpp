#include "runtime/paths.hpp"

#include <recfn/errors.hpp>

#include <string>
#include <string_view>
#include <utility>

#include "base/path_pattern.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "platform/process.hpp"
#include "runtime/metrics_file.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

// A variable is there to tell processes apart, so for a missing one the process id does.
std::string with_variables(std::string_view pattern) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size();) {
    if (pattern.substr(at, 2) != "%q") {
      const std::string_view piece = pattern.substr(at, pattern[at] == '%' ? 2 : 1);
      text += piece;
      at += piece.size();
      continue;
    }
    const std::size_t end = pattern.find('}', at);
    if (pattern.substr(at, 3) != "%q{" || end == std::string_view::npos) {
      report_error("%q in RECFN needs a variable's name in braces, as in %q{RANK}");
      text += "%%q";
      at += 2;
      continue;
    }
    const std::string name(pattern.substr(at + 3, end - at - 3));
    const std::string value = platform::trusted_variable(name.c_str());
    if (value.empty())
      report_error("RECFN has %q{" + base::printable(name) +
                   "}, which is not set; using the process id");
    text += value.empty() ? "%p" : base::as_pattern(value);
    at = end + 1;
  }
  return text;
}

// A shell leaves the tilde in `out=~/run.json` as it is.
std::string from_home(const std::string& pattern) {
  const std::string home = platform::trusted_variable(base::on_windows ? "USERPROFILE" : "HOME");
  const bool has_tilde =
      pattern.rfind("~/", 0) == 0 || (base::on_windows && pattern.rfind("~\\", 0) == 0);
  return has_tilde && !home.empty() ? base::as_pattern(home) + pattern.substr(1) : pattern;
}

// Whether it had a variable.
bool expand(std::string& pattern) {
  const std::string before = std::exchange(pattern, with_variables(pattern));
  return before != pattern;
}

}  // namespace

void settle_paths(Settings& settings, bool has_starter) {
  const auto settle = [&](std::string& pattern) {
    const bool has_variable = expand(pattern);
    if (has_starter && !has_variable) pattern = base::with_pid(pattern);
    pattern = from_home(pattern);
    return has_variable;
  };
  for (auto* patterns : {&settings.trace_files, &settings.summary_files}) {
    for (std::string& pattern : *patterns) settle(pattern), pattern = base::anchored(pattern);
  }
  // The owners of these two anchor them.
  settle(settings.recorder.dump_path);

  bool labels_differ = false;
  for (auto& label : settings.metrics.prometheus.labels) labels_differ |= expand(label.second);
  if (settings.metrics_file.empty()) return;
  const bool files_differ = settle(settings.metrics_file);
  if (base::has_pid(settings.metrics_file) || (files_differ && !labels_differ)) {
    detail::add_pid_label(settings.metrics.prometheus);
  }
}

}  // namespace runtime
RECFN_NAMESPACE_END
