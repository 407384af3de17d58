// A clock that moves only when a test says so.
#pragma once

#include <recfn/statistics.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

namespace statistics_tests {

inline std::atomic<std::int64_t> fake_now{1'000'000};

inline std::chrono::nanoseconds fake_clock() { return std::chrono::nanoseconds(fake_now.load()); }
inline void pass(std::int64_t nanoseconds) { fake_now += nanoseconds; }

inline recfn::StatisticsOptions on_fake_time() {
  recfn::StatisticsOptions options;
  options.clock = fake_clock;
  return options;
}

/// A copy of the row, which is empty if there is none.
inline recfn::ScopeStats row(const recfn::Summary& summary, const std::string& name) {
  const recfn::ScopeStats* found = summary.find(name);
  return found != nullptr ? *found : recfn::ScopeStats{};
}

inline std::string path_of(const recfn::Summary& summary, const recfn::CallNode& node) {
  if (node.parent == recfn::CallNode::none) return node.name;
  return path_of(summary, summary.tree.at(node.parent)) + "/" + node.name;
}

}  // namespace statistics_tests
