// What the tests of Profiler and FlightRecorder share: a clock to set, and ways to read a Trace.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <recfn/record_function.hpp>
#include <recfn/trace.hpp>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "platform/fence.hpp"
#include "support/children.hpp"

namespace trace_checks {

using recfn::Trace;
using std::chrono::nanoseconds;

#if defined(__SANITIZE_ADDRESS__) || defined(RECFN_UNDER_TSAN)
inline constexpr bool sanitized = true;
#elif defined(__has_feature)
inline constexpr bool sanitized = __has_feature(address_sanitizer);
#else
inline constexpr bool sanitized = false;
#endif

inline std::atomic<std::int64_t> fake_time{1'000'000};
inline nanoseconds fake_clock() { return nanoseconds(fake_time.load()); }
inline void pass(nanoseconds time) { fake_time += time.count(); }

template <class Options>
Options on_fake_clock() {
  Options options;
  options.clock = &fake_clock;
  return options;
}

inline void run_scopes(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    RECFN_SCOPE("tick");
  }
}

inline std::size_t count_named(const Trace& trace, std::string_view name) {
  std::size_t count = 0;
  for (const Trace::Thread& thread : trace.threads) {
    for (const Trace::Scope& scope : thread.scopes) count += trace.sites[scope.site].name == name;
  }
  return count;
}

/// Such as "a(b c*)": children in brackets, and a star on what is unfinished.
inline std::string outline(const Trace& trace, const Trace::Thread& thread) {
  std::string text;
  std::uint32_t depth = 0;
  for (const Trace::Scope& scope : thread.scopes) {
    if (scope.depth > depth) {
      text += '(';
    } else if (!text.empty()) {
      text += std::string(depth - scope.depth, ')') + ' ';
    }
    depth = scope.depth;
    text += trace.sites[scope.site].name + (scope.unfinished ? "*" : "");
  }
  return text + std::string(depth, ')');
}

inline std::string outline(const Trace& trace, std::string_view thread_name = {}) {
  std::string text;
  for (const Trace::Thread& thread : trace.threads) {
    if (thread.scopes.empty() || (!thread_name.empty() && thread.name != thread_name)) continue;
    text += (text.empty() ? "" : " | ") + outline(trace, thread);
  }
  return text;
}

/// Holds for every trace, whatever the guards and the clock did.
inline testing::AssertionResult is_sound(const Trace& trace) {
  for (const Trace::Thread& thread : trace.threads) {
    for (std::size_t i = 0; i < thread.scopes.size(); ++i) {
      const Trace::Scope& scope = thread.scopes[i];
      const auto fault = [&](const char* what) {
        return testing::AssertionFailure() << "scope " << i << " of " << thread.id << ' ' << what;
      };
      if (scope.site >= trace.sites.size()) return fault("has no site");
      if (scope.begin.count() < 0 || scope.duration.count() < 0)
        return fault("has a negative time");
      if (scope.end() > trace.duration) return fault("outlasts the trace");
      if (i != 0 && scope.begin < thread.scopes[i - 1].begin) return fault("is out of order");
      if (scope.parent != Trace::none && scope.parent >= i) return fault("precedes its parent");
      if (scope.depth !=
          (scope.parent == Trace::none ? 0 : thread.scopes[scope.parent].depth + 1)) {
        return fault("has the wrong depth");
      }
    }
  }
  return testing::AssertionSuccess();
}

/// The load of tests that read while threads write.
inline void run_request() {
  RECFN_SCOPE("request");
  for (int i = 0; i < 3; ++i) {
    RECFN_DYNAMIC_SCOPE(std::string_view("step"), "index", i);
    RECFN_SCOPE("leaf");
  }
}

/// Whether each scope of run_request() has the right parent, and each finished request is whole.
/// Only a thread's first request may lack its earlier parts.
inline testing::AssertionResult has_whole_requests(const Trace& trace) {
  for (const Trace::Thread& thread : trace.threads) {
    const auto name = [&](std::size_t i) { return trace.sites[thread.scopes[i].site].name; };
    std::size_t request = 0;
    while (request < thread.scopes.size() && name(request) != "request") ++request;
    const std::size_t first = request;
    for (std::size_t i = first; i < thread.scopes.size(); ++i) {
      const std::uint32_t parent = thread.scopes[i].parent;
      const std::string expected = name(i) == "leaf" ? "step" : name(i) == "step" ? "request" : "";
      if ((parent == Trace::none ? "" : name(parent)) != expected) {
        return testing::AssertionFailure() << name(i) << " at " << i << " has the wrong parent";
      }
      if (name(i) != "request") continue;
      if (request != first && i - request != 7) {
        return testing::AssertionFailure() << "a request has " << i - request << " scopes";
      }
      request = i;
    }
  }
  return is_sound(trace);
}

/// 0 but on Linux.
inline std::size_t resident_bytes() {
#ifdef __linux__
  const auto page_bytes = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * page_bytes;
#else
  return 0;
#endif
}

}  // namespace trace_checks
