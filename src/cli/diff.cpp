// `recfn diff`: what changed between two runs, or two sets of runs.
#include <recfn/diff_export.hpp>

#include <stdexcept>

#include "base/path_text.hpp"
#include "cli/results.hpp"
#include "cli/terminal.hpp"
#include "cli/verbs.hpp"
#include "runtime/quantities.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

std::vector<Summary> load_runs(const std::vector<std::string>& paths) {
  const std::vector<std::string> files = with_folders_opened(paths);
  std::vector<Summary> runs;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::variant<Trace, Summary> result = load_one_of(files, i);
    const Trace* trace = std::get_if<Trace>(&result);
    runs.push_back(trace != nullptr ? summarize(*trace) : std::get<Summary>(std::move(result)));
  }
  return runs;
}

bool has_regressed(const ScopeDiff& row, double margin) {
  const std::chrono::nanoseconds sure_gain =
      row.change() - row.noise.value_or(std::chrono::nanoseconds(0));
  return row.cause != Cause::appeared && static_cast<double>(sure_gain.count()) >
                                             margin * static_cast<double>(row.before.total.count());
}

}  // namespace

int diff_verb(const DiffRequest& request) {
  const std::optional<std::size_t> limit = runtime::parse_count(request.limit);
  const std::optional<double> margin = runtime::parse_share(request.margin);
  if (!limit) throw std::invalid_argument("--limit takes a whole number");
  if (!margin && !request.margin.empty())
    throw std::invalid_argument("--margin takes a share from 0 to 1, such as 0.05 or 5%");

  std::vector<Summary> before = load_runs(request.before);
  const Diff changes = diff(std::move(before), load_runs(request.after));
  for (const std::string& path : request.outputs) save(changes, base::path_from(path), {*limit});
  if (request.outputs.empty())
    print_table(stdout, to_table(changes, {*limit, wants_color(stdout)}));

  int code = 0;
  for (const ScopeDiff& row : changes.rows) {
    if (!margin || !has_regressed(row, *margin)) continue;
    tell("the total time of '" + row.name + "' grew by more than " + request.margin);
    code = exit_regression;
  }
  return code;
}

}  // namespace cli
RECFN_NAMESPACE_END
