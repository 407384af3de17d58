#include "observers/timeline/dumps/dumper.hpp"

#include <recfn/errors.hpp>
#include <recfn/export.hpp>

#include <algorithm>
#include <new>
#include <stdexcept>

#include "base/attempt.hpp"
#include "base/utf8.hpp"
#include "formats/formats.hpp"
#include "observers/timeline/trace_builder.hpp"
#include "platform/process.hpp"
#include "platform/signals.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

void report_failure(const Dump& dump) {
  report_error("cannot write the dump " + dump.path + ": " + dump.error.message());
}

Dumper::Dumper(const FlightRecorderOptions& options)
    : path_(options.dump_path),
      limits_(options.slow_scopes),
      min_interval_(options.min_dump_interval),
      max_dumps_(options.max_dumps),
      on_dump_(options.on_dump),
      dump_size_(
          options.dump_size != 0
              ? options.dump_size
              : std::max(options.memory_per_thread,
                         std::clamp<std::size_t>(options.memory_limit / 16, 1 << 19, 4 << 20))),
      has_triggers_(!limits_.empty() || options.dump_signal != 0),
      needs_signal_stacks_(options.dump_on_crash),
      thread_(
          "recfn-dumps", [this] { return serve(); }, {},
          has_triggers_ ? platform::BackgroundThread::InChild::resumes
                        : platform::BackgroundThread::InChild::waits_for_start) {
  if (min_interval_.count() < 0) {
    throw std::invalid_argument("recfn: min_dump_interval must not be negative, but is " +
                                std::to_string(min_interval_.count()) + " ns");
  }
}

void Dumper::start() {
  if (has_triggers_) thread_.start_or_throw();
}

void Dumper::close() noexcept {
  closing_.store(true);
  if (accepted_.load() != served_.load()) wait_until_served();
  thread_.stop();
}

void Dumper::thread_arrived() noexcept {
  if (needs_signal_stacks_) platform::ensure_signal_stack();
}

void Dumper::forked() noexcept {
  // Another thread may have been half way through one, so their buffers are left as they are.
  for (Request& request : requests_) new (&request) Request;
  new (&finder_) std::optional<StuckScopeFinder>(std::in_place);
  accepted_ = served_ = written_ = failed_ = suppressed_ = flushes_asked_ = flushes_done_ = 0;
  next_allowed_ = INT64_MIN;
}

void Dumper::scope_ran_long(const Call& call, std::uint64_t ticks) noexcept {
  Reason reason;
  if (!limits_.explain(name_of_call(call.site_id(), call.name()),
                       time_of(recording_->clock(), ticks), false, reason))
    return;
  if (!enqueue(reason, Hold::own_log)) ++suppressed_;
}

bool Dumper::request_by_call(std::string_view text) noexcept {
  if (thread_.start()) {
    ++failed_;
    report_error("cannot start the flight recorder's thread");
    return false;
  }
  Reason reason;
  const bool accepted = enqueue(reason << base::cut_text(text, 400), Hold::own_log);
  if (!accepted) ++suppressed_;
  return accepted;
}

void Dumper::request_by_signal(int signal) noexcept {
  Reason reason;
  if (!enqueue((reason << "signal ").add_signal(signal), Hold::nothing)) ++suppressed_;
}

bool Dumper::enqueue(const Reason& reason, Hold hold) noexcept {
  const auto has_room = [&](std::uint64_t number) {
    return number < max_dumps_ && number < served_.load() + queue_size;
  };
  std::uint64_t number = accepted_.load();
  if (!has_room(number)) return false;
  if (min_interval_.count() != 0) {
    const std::int64_t now = recording_->clock().point().time.count();
    const std::int64_t next =
        now > INT64_MAX - min_interval_.count() ? INT64_MAX : now + min_interval_.count();
    std::int64_t allowed = next_allowed_.load();
    if (now < allowed || !next_allowed_.compare_exchange_strong(allowed, next)) return false;
  }
  while (!accepted_.compare_exchange_weak(number, number + 1)) {
    if (!has_room(number)) return false;
  }

  Request& request = requests_[number % queue_size];
  request.reason = reason;
  if (hold == Hold::own_log) {
    if (const timeline::ThreadLog* own = recording_->own_thread_log()) {
      request.held.read(*own, recording_->clock(), timeline::ThreadLogCopy::Patience::none);
    }
  }
  request.ready.store(true);
  thread_.wake();
  return true;
}

void Dumper::flush() noexcept {
  if (has_triggers_ || accepted_.load() != 0) wait_until_served();
}

// A forked child may have taken a signal before its first scope, and so have no thread yet.
void Dumper::wait_until_served() noexcept {
  if (thread_.is_calling_thread() || platform::other_threads_were_killed() || thread_.start())
    return;
  const std::uint64_t mine = ++flushes_asked_;
  thread_.wake();
  for (std::uint32_t seen = flushed_.count(); flushes_done_.load() < mine;
       seen = flushed_.count()) {
    // Once the main thread has exited, the thread may end whenever it has no work.
    flushed_.wait(seen, std::chrono::milliseconds(100));
    if (flushes_done_.load() < mine && thread_.start()) return;
  }
}

std::chrono::nanoseconds Dumper::serve() noexcept {
  const EnabledGuard unobserved(false);
  const std::uint64_t flushes = flushes_asked_.load();
  const bool flushing = flushes != flushes_done_.load();
  const auto watching = [&] {
    return !closing_.load() && !limits_.empty() && accepted_.load() < max_dumps_;
  };
  try {
    // One that the limits turn away stays unreported, and so asks again.
    Reason reason;
    if (watching() && finder_->find(*recording_, limits_, flushing, reason) &&
        enqueue(reason, Hold::nothing)) {
      finder_->mark_reported();
    }
  } catch (const std::bad_alloc&) {
    report_error("no memory to look for stuck scopes");
  }
  for (std::uint64_t number = served_.load(), end = accepted_.load(); number < end; ++number) {
    Request& request = requests_[number % queue_size];
    for (platform::Backoff backoff; !request.ready.exchange(false);) backoff.wait();
    write(request, number + 1);
    request.held = {};
    served_.store(number + 1);
  }
  if (flushing) {
    flushes_done_.store(flushes);
    flushed_.notify();
  }
  return watching() ? finder_->time_until_next_look() : platform::BackgroundThread::until_woken;
}

void Dumper::write(Request& request, std::uint64_t number) noexcept {
  Dump dump;
  dump.error = base::attempt([&] {
    dump.path = path_.numbered(number);
    dump.reason = request.reason.view();
    const std::uint64_t share = recording_->share_of_each_ring(dump_size_, request.held.thread_log);
    timeline::TimelineSnapshot snapshot(*recording_, &request.held, share);
    formats::apart_from_host(dump.path, [&] {
      const EnabledGuard unobserved(false);
      Trace trace = snapshot.to_trace();
      trace.reason = dump.reason;
      if (share != timeline::all_words) trace.reason.append(", ").append(cut_to_dump_size);
      dump.path = files_.write(dump.path, [&](formats::Sink& file, bool) {
        formats::write_as(trace, path_.format(), file);
      });
    });
  });
  ++(dump.error ? failed_ : written_);
  try {
    if (on_dump_) {
      on_dump_(dump);
    } else if (dump.error) {
      report_failure(dump);
    }
  } catch (...) {
    report_error("a flight recorder's on_dump threw an exception");
  }
}

}  // namespace dumps
RECFN_NAMESPACE_END
