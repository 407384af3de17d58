// Small runs, for the tests of merging and comparing.
#pragma once

#include <recfn/summary.hpp>

#include <vector>

#include "model/traces.hpp"

namespace summaries {

struct Calls {
  std::string name;
  int count = 1;
  std::int64_t each = 1000;
  /// With a signature, the scope is named after its function.
  std::string signature{};
  std::uint32_t line = 1;
};

/// The calls follow one another, each as a root.
inline recfn::Summary run_of(const std::vector<Calls>& all) {
  recfn::Trace trace;
  std::int64_t now = 0;
  for (const Calls& calls : all) {
    for (int i = 0; i < calls.count; ++i, now += calls.each) {
      traces::add_scope(trace, calls.name, now, now + calls.each);
      recfn::Trace::Site& site = trace.sites.back();
      site.named_by_function = !calls.signature.empty();
      site.signature = calls.signature;
      site.file = "app.cpp";
      site.line = calls.line;
    }
  }
  return summarize(trace);
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace summaries
