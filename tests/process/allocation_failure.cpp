// Makes operator new and mmap fail at each point of a scenario in turn: once, and from there on.
// The host must live, and each scope must be either seen or counted as lost.
#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/metrics_writer.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <optional>
#include <string>
#include <system_error>

#include "support/new_hook.hpp"
#include "support/tally.hpp"

namespace {

std::atomic<bool> armed{false};
std::atomic<long> requests{0};
long first_failure = 0;
bool failure_lasts = false;

bool grant() {
  if (!armed) return true;
  const long request = requests++;
  return failure_lasts ? request < first_failure : request != first_failure;
}

}  // namespace

bool process::before_new(std::size_t) { return grant(); }
void process::before_delete() {}

extern "C" void* mmap(void* at, size_t size, int access, int flags, int fd,
                      off_t from) LIBC_NOEXCEPT {
  static const auto next = reinterpret_cast<decltype(&mmap)>(::dlsym(RTLD_NEXT, "mmap"));
  if (grant()) return next(at, size, access, flags, fd, from);
  errno = ENOMEM;
  return MAP_FAILED;
}

namespace {

using process::Tally;

// Runs the step with failures on, and says whether it got through without throwing.
template <class Step>
bool survives(Step step) {
  bool through = false;
  armed = true;
  try {
    step();
    through = true;
  } catch (const std::bad_alloc&) {
  } catch (const std::system_error& error) {
    CHECK(error.code() == std::errc::not_enough_memory);
  }
  armed = false;
  CHECK(through || requests > first_failure);
  return through;
}

void fail_at_each_point_of(void (*scenario)()) {
  constexpr int met_a_failure = 3;
  recfn::set_error_handler([](std::string_view) {});
  for (const bool lasts : {false, true}) {
    failure_lasts = lasts;
    for (first_failure = 0;; ++first_failure) {
      const int code = process::in_child([&] {
        scenario();
        if (requests > first_failure) std::exit(met_a_failure);
      });
      if (code == 0) break;
      if (code != met_a_failure) {
        std::fprintf(stderr, "with allocation %ld failing%s\n", first_failure,
                     lasts ? ", and all after it" : "");
      }
      CHECK_THAT(code, ==, met_a_failure);
    }
    CHECK_THAT(first_failure, >, 0);
  }
  std::printf("%ld points\n", first_failure);
}

// Deep enough to need more frames than a thread starts with.
constexpr int depth = 70;
constexpr long scopes_on_a_thread = depth + 3;
constexpr long scopes_emitted = 2 * scopes_on_a_thread;

void nest(int levels) {
  RECFN_SCOPE("nest");
  if (levels > 1) nest(levels - 1);
}

void emit_on_this_thread() noexcept {
  errno = EDOM;
  recfn::RecordFunction named = RECFN_BEGIN("named", "text", "input");
  named.output("text", "output");
  RECFN_DYNAMIC_SCOPE("a dynamic name that is too long to be stored inline");
  const recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("async");
  nest(depth);
  CHECK(errno == EDOM);
}

// Guards and contexts never throw. This uses no std::thread, which might.
void emit() {
  CHECK(survives([] {
    emit_on_this_thread();
    recfn::Context context = recfn::Context::current();
    const auto run = [](void* carried) -> void* {
      const recfn::ContextGuard use(*static_cast<recfn::Context*>(carried));
      recfn::set_thread_name("a name that is too long to be stored inline");
      emit_on_this_thread();
      return nullptr;
    };
    pthread_t thread;
    CHECK(::pthread_create(&thread, nullptr, run, &context) == 0);
    CHECK(::pthread_join(thread, nullptr) == 0);
  }));
}

long lost_scopes() { return static_cast<long>(recfn::diagnostics().lost_scopes); }

void observers_see_or_count_each_scope() {
  fail_at_each_point_of([] {
    Tally tally;
    recfn::ObserverHandle handle;
    if (survives([&] {
          handle = recfn::add_global_observer(
              tally.observer().names("*").needs_inputs().needs_outputs().needs_ids());
        })) {
      emit();
      CHECK_SAW(tally, scopes_emitted - lost_scopes());
      CHECK(survives([&] { CHECK(handle.remove()); }));
    }

    // Once there is memory again, nothing of the failure remains.
    Tally later;
    handle = recfn::add_global_observer(later.observer());
    emit_on_this_thread();
    CHECK_SAW(later, scopes_on_a_thread);
  });
}

void a_context_that_cannot_be_carried_is_counted() {
  fail_at_each_point_of([] {
    Tally tally;
    recfn::ObserverHandle handle;
    if (!survives([&] { handle = recfn::add_thread_observer(tally.observer()); })) return;
    emit();
    const bool carried = recfn::diagnostics().lost_contexts == 0;
    CHECK_SAW(tally, (carried ? scopes_emitted : scopes_on_a_thread) - lost_scopes());
  });
}

void state_that_finds_no_room_on_the_heap_is_counted() {
  fail_at_each_point_of([] {
    long ends = 0;
    const auto handle = recfn::add_global_observer(recfn::Observer(
        [](const recfn::Call&) { return std::array<char, 2 * recfn::limits::state_bytes>(); },
        [&](const recfn::Call&) { ++ends; }));
    CHECK(survives([] { nest(3); }));
    CHECK_THAT(ends + lost_scopes() + recfn::diagnostics().callback_exceptions, ==, 3);
  });
}

long accounted_for(const recfn::Trace& trace) {
  return static_cast<long>(trace.size() + trace.dropped());
}

long accounted_for(const recfn::Summary& summary) {
  std::uint64_t calls = summary.dropped;
  for (const recfn::ScopeStats& row : summary.rows) calls += row.calls;
  return static_cast<long>(calls);
}

// A snapshot that fails must throw, not give less, and must leave the next one whole.
template <class Recorder, class Options>
void record_and_take_a_snapshot(const Options& options) {
  std::optional<Recorder> recorder;
  std::error_code error;
  CHECK(survives([&] { recorder.emplace(options, error); }));
  CHECK(static_cast<bool>(*recorder) == !error);
  if (error) {
    CHECK(error == std::errc::not_enough_memory);
    return;
  }
  emit();
  const auto check_snapshot = [&] {
    CHECK_THAT(accounted_for(recorder->snapshot()), ==, scopes_emitted);
  };
  if (!survives(check_snapshot)) check_snapshot();
  CHECK(survives([&] { recorder.reset(); }));
  CHECK(!recfn::is_active());
}

void a_profiler_keeps_or_counts_each_scope() {
  fail_at_each_point_of([] {
    recfn::ProfilerOptions options;
    options.record_inputs = options.record_outputs = true;
    record_and_take_a_snapshot<recfn::Profiler>(options);
  });
}

void statistics_keep_or_count_each_scope() {
  fail_at_each_point_of(
      [] { record_and_take_a_snapshot<recfn::Statistics>(recfn::StatisticsOptions()); });
}

void a_flight_recorder_keeps_or_counts_each_scope() {
  fail_at_each_point_of([] {
    recfn::FlightRecorderOptions options;
    options.record_inputs = options.record_outputs = true;
    record_and_take_a_snapshot<recfn::FlightRecorder>(options);
  });
}

void saving_gives_a_whole_file_or_an_error_and_none() {
  static const std::filesystem::path folder = "allocation_failure.out";
  static const std::filesystem::path path = folder / "trace.json.gz";
  static const recfn::Trace trace = [] {
    recfn::Profiler profiler;
    nest(2);
    return profiler.stop();
  }();
  std::filesystem::create_directory(folder);
  recfn::save(trace, path);
  static const auto whole_size = std::filesystem::file_size(path);

  fail_at_each_point_of([] {
    std::filesystem::remove(path);
    std::error_code error;
    CHECK(survives([&] { recfn::save(trace, path, error); }));
    CHECK(error ? error == std::errc::not_enough_memory && std::filesystem::is_empty(folder)
                : std::filesystem::file_size(path) == whole_size);
  });
  std::filesystem::remove_all(folder);
}

void a_metrics_writer_gives_a_whole_file_or_an_error() {
  static const std::filesystem::path path = "allocation_failure.prom";
  fail_at_each_point_of([] {
    std::filesystem::remove(path);
    std::optional<recfn::Statistics> statistics;
    std::optional<recfn::MetricsWriter> writer;
    std::error_code error;
    const recfn::MetricsWriterOptions options;
    if (!survives([&] { statistics.emplace(); })) return;
    nest(2);
    CHECK(survives([&] { writer.emplace(*statistics, path, options, error); }));
    CHECK(static_cast<bool>(*writer) == !error);
    CHECK(error || std::filesystem::exists(path));
    CHECK(survives([&] { writer.reset(); }));
  });
  std::filesystem::remove(path);
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {CASE(observers_see_or_count_each_scope), CASE(a_context_that_cannot_be_carried_is_counted),
       CASE(state_that_finds_no_room_on_the_heap_is_counted),
       CASE(a_profiler_keeps_or_counts_each_scope), CASE(statistics_keep_or_count_each_scope),
       CASE(a_flight_recorder_keeps_or_counts_each_scope),
       CASE(saving_gives_a_whole_file_or_an_error_and_none),
       CASE(a_metrics_writer_gives_a_whole_file_or_an_error)});
}
