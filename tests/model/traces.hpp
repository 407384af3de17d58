// Traces built by hand and at random, for the tests of the model and of the exporters.
#pragma once

#include <recfn/trace.hpp>

#include <limits>
#include <random>
#include <string>

namespace traces {

using recfn::Trace;
using std::chrono::nanoseconds;

/// Adds a site, even if one of that name exists.
inline std::uint32_t add_site(Trace& trace, const std::string& name,
                              const std::string& category = "") {
  trace.sites.push_back({name, category});
  return static_cast<std::uint32_t>(trace.sites.size() - 1);
}

inline void add_thread(Trace& trace, const std::string& name) {
  trace.threads.push_back({100 + trace.threads.size(), name});
}

/// Adds a scope to the last thread, and returns its index.
inline std::uint32_t add_scope(Trace& trace, const std::string& name, std::int64_t begin,
                               std::int64_t end, std::uint32_t parent = Trace::none) {
  if (trace.threads.empty()) add_thread(trace, "main");
  std::vector<Trace::Scope>& scopes = trace.threads.back().scopes;
  scopes.push_back({nanoseconds(begin), nanoseconds(end - begin), add_site(trace, name), parent,
                    parent == Trace::none ? 0 : scopes[parent].depth + 1});
  return static_cast<std::uint32_t>(scopes.size() - 1);
}

inline Trace::Scope& last_scope(Trace& trace) { return trace.threads.back().scopes.back(); }

inline void set_arguments(Trace& trace, Trace::Arguments arguments) {
  last_scope(trace).arguments = static_cast<std::uint32_t>(trace.arguments.size());
  trace.arguments.push_back(std::move(arguments));
}

/// main [0, 10 ms] calls parse for 1 ms and 3 ms; the second parse calls lex for 500 us.
inline Trace small_run() {
  Trace trace;
  const std::uint32_t main = add_scope(trace, "main", 0, 10'000'000);
  add_scope(trace, "parse", 1'000'000, 2'000'000, main);
  const std::uint32_t parse = add_scope(trace, "parse", 3'000'000, 6'000'000, main);
  add_scope(trace, "lex", 4'000'000, 4'500'000, parse);
  trace.duration = nanoseconds(12'000'000);
  trace.scope_cost = nanoseconds(20);
  return trace;
}

/// What a real run could give: five names that recurse, a clock with many ties, and some guards
/// that end before the scopes inside them.
inline Trace random_run(unsigned seed, std::size_t scopes_per_thread) {
  std::mt19937 random(seed);
  Trace trace;
  for (int site = 0; site < 8; ++site) add_site(trace, std::string(1, "abcde"[site % 5]));
  for (int thread = 0; thread < 3; ++thread) {
    add_thread(trace, "worker");
    std::vector<Trace::Scope>& scopes = trace.threads.back().scopes;
    std::vector<std::uint32_t> open;
    nanoseconds now(0);
    while (scopes.size() < scopes_per_thread || !open.empty()) {
      if (random() % 2 == 0) now += nanoseconds(random() % (1U << random() % 20));
      if (scopes.size() < scopes_per_thread && (open.empty() || random() % 100 < 45)) {
        const std::uint32_t parent = open.empty() ? Trace::none : open.back();
        open.push_back(static_cast<std::uint32_t>(scopes.size()));
        scopes.push_back({now,
                          {},
                          static_cast<std::uint32_t>(random() % 8),
                          parent,
                          parent == Trace::none ? 0 : scopes[parent].depth + 1});
      } else {
        const std::size_t which = random() % 10 == 0 ? random() % open.size() : open.size() - 1;
        scopes[open[which]].duration = now - scopes[open[which]].begin;
        open.erase(open.begin() + static_cast<std::ptrdiff_t>(which));
      }
    }
  }
  for (int i = 0; i < 200; ++i) {
    const auto thread = [&] { return static_cast<std::uint32_t>(random() % 3); };
    const auto scope = [&] { return static_cast<std::uint32_t>(random() % scopes_per_thread); };
    trace.flows.push_back({thread(), scope(), thread(), scope()});
  }
  return trace;
}

/// What no run could give: every field is drawn from extremes.
inline Trace nonsense(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](auto... choices) {
    const std::common_type_t<decltype(choices)...> all[] = {choices...};
    return all[random() % sizeof...(choices)];
  };
  const auto index = [&] { return pick(0U, 1U, 2U, 3U, 7U, 1000U, Trace::none - 1, Trace::none); };
  const auto time = [&] {
    return pick(nanoseconds::min(), nanoseconds(-1), nanoseconds(0), nanoseconds(1), nanoseconds(9),
                nanoseconds(1'000'000), nanoseconds::max());
  };
  const auto weight = [&] {
    using Limits = std::numeric_limits<float>;
    return pick(1.0F, 0.0F, -1.0F, Limits::denorm_min(), Limits::max(), Limits::infinity(),
                Limits::quiet_NaN());
  };
  const auto text = [&] {
    std::string bytes(random() % 4, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  const auto times = [&](unsigned most, const auto& action) {
    for (auto left = random() % most; left > 0; --left) action();
  };

  Trace trace;
  trace.process_id = index();
  trace.process_name = text();
  trace.reason = text();
  trace.origin = time();
  trace.wall_origin = time();
  trace.duration = time();
  trace.scope_cost = std::chrono::duration<double, std::nano>(weight());
  trace.parents_hidden = random() % 4 == 0;
  trace.lost = {index(), index(), index()};
  times(5, [&] { trace.sites.push_back({text(), text(), text(), text(), index()}); });
  times(4, [&] {
    trace.arguments.push_back(
        {{{text(), text()}, {text(), static_cast<double>(weight())}},
         {{text(), std::vector<std::int64_t>(random() % 3, time().count())}}});
  });
  times(5, [&] {
    trace.threads.push_back({index(), text()});
    times(12, [&] {
      trace.threads.back().scopes.push_back(
          {time(), time(), index(), index(), index(), index(), weight(), random() % 2 == 0});
    });
  });
  times(5, [&] {
    trace.async_scopes.push_back({time(), time(), index(), index(), index(), index(), weight()});
  });
  times(300, [&] { trace.flows.push_back({index(), index(), index(), index()}); });
  times(3, [&] { trace.instants.push_back({time(), index(), index(), index()}); });
  times(3, [&] { trace.counters.push_back({time(), index(), index(), weight()}); });
  return trace;
}

}  // namespace traces
