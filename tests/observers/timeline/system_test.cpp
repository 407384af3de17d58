// The built-in observers on a system that has no good counter, or no memory. This program stands in
// for two of the system's functions.
#include <dlfcn.h>
#include <sys/syscall.h>

#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <cstdarg>
#include <new>

#include "observers/timeline/trace_checks.hpp"

namespace {

long allocations_left = -1;

long descriptor_that_reads(std::string_view text) {
  int ends[2];
  if (::pipe(ends) != 0 || ::write(ends[1], text.data(), text.size()) < 0) std::abort();
  ::close(ends[1]);
  return ends[0];
}

}  // namespace

// The kernel has rejected the CPU's counter.
extern "C" long syscall(long number, ...) noexcept(noexcept(::syscall(0))) {
  // Not static: libc++ calls this function while it initialises a static.
  const auto next = reinterpret_cast<long (*)(long, ...)>(::dlsym(RTLD_NEXT, "syscall"));
  std::va_list list;
  va_start(list, number);
  long words[6];
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  if (number == SYS_openat &&
      std::string_view(reinterpret_cast<const char*>(words[1])).find("clocksource") !=
          std::string_view::npos) {
    return descriptor_that_reads("hpet\n");
  }
  return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  void* memory = allocations_left-- == 0 ? nullptr : std::malloc(size + (size == 0));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace {

using namespace trace_checks;

// Runs the action with one allocation failing, and says whether it got that far.
template <class Failure, class Action>
bool fails_at(long allocation, Action action) {
  allocations_left = allocation;
  try {
    action();
  } catch (const Failure&) {
    return true;
  }
  allocations_left = -1;
  return false;
}

TEST(WithoutAGoodCounter, TheOsClockIsUsedAndTheTraceSaysSo) {
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch(); };
  recfn::Profiler profiler;
  const auto before = now();
  recfn::RecordFunction guard = RECFN_BEGIN("timed");
  const auto inside = now();
  guard.end();
  const auto after = now();
  const Trace trace = profiler.stop();

  EXPECT_EQ(trace.clock, Trace::Clock::os);
  const Trace::Scope& scope = trace.threads.at(0).scopes.at(0);
  EXPECT_LE(before, trace.origin + scope.begin);
  EXPECT_LE(trace.origin + scope.begin, inside);
  EXPECT_LE(inside, trace.origin + scope.end());
  EXPECT_LE(trace.origin + scope.end(), after);
}

TEST(WithoutMemory, AResetThatFailsLeavesEveryCallForTheNext) {
  recfn::Statistics statistics;
  long allocation = 0;
  for (bool failed = true; failed && !HasFailure(); ++allocation) {
    run_request();
    recfn::Summary summary;
    failed = fails_at<std::bad_alloc>(allocation, [&] { summary = statistics.reset(); });
    if (failed) summary = statistics.reset();
    std::uint64_t calls = 0;
    for (const recfn::ScopeStats& row : summary.rows) calls += row.calls;
    EXPECT_EQ(calls, 7U) << "at allocation " << allocation;
  }
  EXPECT_GT(allocation, 10);
}

TEST(WithoutMemory, ObserversFailToStartWithASystemError) {
  long allocation = 0;
  while (fails_at<std::system_error>(allocation, [] { (void)recfn::Statistics(); })) ++allocation;
  EXPECT_GT(allocation, 0);
  allocation = 0;
  while (fails_at<std::system_error>(allocation, [] { (void)recfn::Profiler(); })) ++allocation;
  EXPECT_GT(allocation, 0);
}

}  // namespace
