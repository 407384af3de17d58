// Pairs the benchmarks of two programs by name, and compares those that both have.
#include <fmt/format.h>
#include <regex.h>

#include <algorithm>
#include <map>

#include "compare/sampling.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

// As --benchmark_filter: an extended regular expression, which a leading minus negates.
class NameFilter {
 public:
  explicit NameFilter(const std::string& text) : negated_(text.rfind('-', 0) == 0) {
    const std::string pattern = text.empty() || text == "all" ? "." : text.substr(negated_ ? 1 : 0);
    if (const int code = ::regcomp(&regex_, pattern.c_str(), REG_EXTENDED | REG_NOSUB); code != 0) {
      char reason[200];
      ::regerror(code, &regex_, reason, sizeof reason);
      throw std::invalid_argument("--filter takes a regular expression: " + std::string(reason));
    }
  }
  NameFilter(const NameFilter&) = delete;
  NameFilter& operator=(const NameFilter&) = delete;
  ~NameFilter() { ::regfree(&regex_); }

  bool takes(const std::string& name) const {
    return (::regexec(&regex_, name.c_str(), 0, nullptr, 0) == 0) != negated_;
  }

 private:
  bool negated_;
  regex_t regex_{};
};

struct ListedName {
  std::string name;
  std::size_t in_old = 0;
  std::size_t in_new = 0;
};

std::vector<ListedName> listed_names(const Sides& sides, const NameFilter& filter) {
  std::vector<ListedName> listed;
  std::map<std::string, std::size_t> places;
  for (const Program* program : {&sides.new_side, &sides.old_side}) {
    for (const std::string& name : program->names()) {
      if (!filter.takes(name)) continue;
      const auto [place, is_new] = places.emplace(name, listed.size());
      if (is_new) listed.push_back({name});
      ++(program == &sides.old_side ? listed[place->second].in_old : listed[place->second].in_new);
    }
  }
  return listed;
}

std::string numbered(const std::string& name, std::size_t place) {
  return place == 0 ? name : fmt::format("{} #{}", name, place + 1);
}

void add_cases(ListedName listed, const Sides& sides, std::vector<Case>& cases, Context& context) {
  const bool in_both = listed.in_old != 0 && listed.in_new != 0;
  const auto try_side = [&](const Program& program, std::size_t& count) {
    if (count == 0 || (!in_both && !program.prints_other_lines())) return Trial();
    Trial trial = run_trial(program, listed.name, min_time_for(sides, context.settings));
    if (trial.readings.empty() && !program.prints_other_lines())
      throw SideFailed(program.side() + " reported no result");
    count = trial.readings.size();
    return trial;
  };
  const Trial of_old = try_side(sides.old_side, listed.in_old);
  const Trial of_new = try_side(sides.new_side, listed.in_new);

  Report& report = context.report;
  for (std::size_t place = 0; place < std::max(listed.in_old, listed.in_new); ++place) {
    const std::string name = numbered(listed.name, place);
    if (place >= std::min(listed.in_old, listed.in_new)) {
      (place < listed.in_old ? report.only_in_old : report.only_in_new).push_back(name);
      continue;
    }
    try {
      cases.push_back(make_case(sides, of_old, of_new, place, context));
      cases.back().name = name;
    } catch (const Skipped& skipped) {
      report.skipped.push_back({name, skipped.reason});
    } catch (const SideFailed& failure) {
      report.errors.push_back({name, failure.what()});
    }
  }
}

std::vector<Case> make_cases(const std::vector<ListedName>& listed, const Sides& sides,
                             Context& context) {
  std::vector<Case> cases;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    context.progress.working(
        fmt::format("Trying {} of {}: {}", i + 1, listed.size(), listed[i].name));
    try {
      add_cases(listed[i], sides, cases, context);
    } catch (const SideFailed& failure) {
      context.report.errors.push_back({listed[i].name, failure.what()});
    } catch (const TimeIsUp&) {
      for (const Case& one : cases) context.report.results.push_back({one.name});
      for (; i < listed.size(); ++i) {
        if (listed[i].in_old != 0 && listed[i].in_new != 0)
          context.report.results.push_back({listed[i].name});
      }
      throw;
    }
  }
  return cases;
}

}  // namespace

void compare_benchmarks(const std::string& old_source, const std::string& new_source,
                        Context& context) {
  const NameFilter filter(context.settings.filter);
  context.progress.working("Listing the benchmarks");
  const Program old_side("OLD", old_source, context.settings.arguments, context.limits);
  const Program new_side("NEW", new_source, context.settings.arguments, context.limits);
  const Sides sides{old_side, new_side};

  Report& report = context.report;
  constexpr std::size_t most_layouts = 1000;
  const std::size_t layouts = std::min({old_side.layouts(), new_side.layouts(), most_layouts});
  if (layouts > 1) {
    report.layouts = layouts;
  } else if (old_side.layouts() != new_side.layouts()) {
    report.notes.push_back(
        fmt::format("Layout was not ruled out: {} must be a .layouts folder too.",
                    (old_side.layouts() == 1 ? old_side : new_side).side()));
  } else {
    report.notes.emplace_back(
        "Layout was not ruled out: link with recfn_add_layouts or recfn-layouts, and compare the "
        "two .layouts "
        "folders.");
  }

  if (context.settings.clock &&
      (old_side.kind() == Program::Kind::timers || new_side.kind() == Program::Kind::timers))
    report.notes.emplace_back("--clock was not used: timers are compared by their own clocks.");

  const std::vector<Case> cases = make_cases(listed_names(sides, filter), sides, context);
  // A gate that compares nothing must not look as if it had passed.
  if (cases.empty() && report.skipped.empty() && report.errors.empty()) {
    const std::string& pattern = context.settings.filter;
    const bool old_has_none = report.only_in_old.empty();
    if (!pattern.empty())
      throw std::invalid_argument("no benchmark that both sides have matches '" + pattern + "'");
    if (!old_has_none && !report.only_in_new.empty()) {
      throw std::invalid_argument("the sides share no benchmark: OLD has '" +
                                  report.only_in_old[0] + "', and NEW '" + report.only_in_new[0] +
                                  "'");
    }
    throw std::invalid_argument("'" + (old_has_none ? old_source : new_source) +
                                "' has no benchmarks; --commands compares whole programs");
  }
  run_cases(cases, context);
}

}  // namespace comparing
RECFN_NAMESPACE_END
