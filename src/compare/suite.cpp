#include "compare/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

struct OpenCase {
  const Case* definition;
  std::list<Result>::iterator result;
  std::unique_ptr<Evidence> evidence;
  timing::RankTracker<> old_times{};
  timing::RankTracker<> new_times{};
  Seconds time_used{0};
};

// Returns whether the case is finished.
bool add_sample(OpenCase& open, Seconds max_time) {
  const auto began = std::chrono::steady_clock::now();
  const Sample sample = open.definition->take_sample(open.evidence->next_layouts());
  open.evidence->add(sample);
  open.old_times.add(sample.old_time);
  open.new_times.add(sample.new_time);
  open.time_used += std::chrono::steady_clock::now() - began;

  const auto is_finished = [&evidence = *open.evidence] {
    return evidence.finding().verdict != Verdict::inconclusive || evidence.is_complete();
  };
  const bool gives_up =
      open.time_used >= max_time && open.evidence->has_enough_to_give_up() && !is_finished();
  if (gives_up) open.evidence->give_up();

  Result& result = *open.result;
  ++result.launches;
  result.finding = open.evidence->finding();
  result.old_time = Seconds(open.old_times.quantile(0.5));
  result.new_time = Seconds(open.new_times.quantile(0.5));
  return gives_up || is_finished();
}

// The case that has had the least time goes next. So a time limit leaves the quick ones finished,
// and each one's launches are spread over the machine's quiet and busy spells.
void sample_until_finished(std::list<OpenCase>& open, std::list<Result>& results,
                           Context& context) {
  const std::size_t total = open.size();
  while (!open.empty()) {
    context.limits.check();
    const auto next = std::min_element(
        open.begin(), open.end(),
        [](const OpenCase& a, const OpenCase& b) { return a.time_used < b.time_used; });
    const std::string& name = next->definition->name;
    context.progress.working(fmt::format("{} of {} finished; {} {}", total - open.size(), total,
                                         name, change_of(*next->result)));
    try {
      if (!add_sample(*next, context.settings.max_time)) continue;
      context.progress.finished(*next->result);
    } catch (const SideFailed& failure) {
      context.report.errors.push_back({name, failure.what()});
      results.erase(next->result);
    } catch (const Skipped& skipped) {
      context.report.skipped.push_back({name, skipped.reason});
      results.erase(next->result);
    }
    open.erase(next);
  }
}

}  // namespace

void run_cases(const std::vector<Case>& cases, Context& context) {
  Report& report = context.report;
  PairedOptions each = context.settings.verdicts;
  each.confidence =
      1 - (1 - each.confidence) / static_cast<double>(std::max<std::size_t>(cases.size(), 1));
  if (const std::size_t needed = layouts_needed_for(each.confidence);
      report.layouts != 0 && report.layouts < needed) {
    report.reaches_confidence = false;
    report.notes.push_back(fmt::format(
        "{} layouts are too few to rule layout out with {:.12g}% confidence: link {} or more.",
        report.layouts, 100 * report.verdicts.confidence, needed));
  }

  std::list<Result> results;
  std::list<OpenCase> open;
  for (const Case& one : cases) {
    results.push_back({one.name, {}, 0, {}, {}, one.clock, one.method});
    open.push_back({&one, std::prev(results.end()),
                    report.layouts == 0
                        ? evidence_over_launches(each)
                        : evidence_over_layouts(each, report.layouts, context.random())});
  }
  try {
    sample_until_finished(open, results, context);
  } catch (...) {
    report.results.assign(results.begin(), results.end());
    throw;
  }
  report.results.assign(results.begin(), results.end());
}

}  // namespace comparing
RECFN_NAMESPACE_END
