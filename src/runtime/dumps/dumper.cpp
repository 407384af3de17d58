#include "runtime/dumps/dumper.hpp"

#include <recfn/errors.hpp>
#include <recfn/export.hpp>

#include <new>
#include <stdexcept>

#include "core/text.hpp"
#include "observers/trace_builder.hpp"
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
      has_triggers_(!limits_.empty() || options.dump_signal != 0),
      needs_signal_stacks_(options.dump_on_crash),
      worker_(
          "recfn-dumps", [](void* self) { static_cast<Dumper*>(self)->run(); }, this) {
  if (min_interval_.count() < 0) {
    throw std::invalid_argument("recfn: min_dump_interval must not be negative, but is " +
                                std::to_string(min_interval_.count()) + " ns");
  }
}

std::error_code Dumper::start() noexcept {
  return has_triggers_ ? worker_.start() : std::error_code();
}

void Dumper::close() noexcept {
  // A forked child may have taken a signal before its first scope, and so have no thread yet.
  if (accepted_.load() != served_.load()) worker_.start();
  closing_.store(true);
  work_.ring();
  worker_.close();
}

// In a forked child the thread starts here, at the first scope, and not at the fork: most children
// go on to exec, and some need to be single-threaded until then.
void Dumper::thread_arrived() noexcept {
  if (needs_signal_stacks_) platform::ensure_signal_stack();
  start();
}

void Dumper::forked() noexcept {
  worker_.forget();
  // Another thread may have been half way through one, so their buffers are left as they are.
  for (Request& request : requests_) new (&request) Request;
  accepted_ = served_ = written_ = failed_ = suppressed_ = flushes_asked_ = flushes_done_ = 0;
  next_allowed_ = INT64_MIN;
}

void Dumper::scope_ran_long(const Call& call, std::uint64_t ticks) noexcept {
  Reason reason;
  if (!limits_.explain(call.name(), time_of(recording_->clock(), ticks), false, reason)) return;
  if (!enqueue(reason, Hold::own_lane)) ++suppressed_;
}

bool Dumper::request_by_call(std::string_view text) noexcept {
  if (worker_.start()) {
    ++failed_;
    report_error("cannot start the flight recorder's thread");
    return false;
  }
  Reason reason;
  const bool accepted = enqueue(reason << detail::cut_text(text, 400), Hold::own_lane);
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
    std::int64_t next = 0;
    if (__builtin_add_overflow(now, min_interval_.count(), &next)) next = INT64_MAX;
    std::int64_t allowed = next_allowed_.load();
    if (now < allowed || !next_allowed_.compare_exchange_strong(allowed, next)) return false;
  }
  while (!accepted_.compare_exchange_weak(number, number + 1)) {
    if (!has_room(number)) return false;
  }

  Request& request = requests_[number % queue_size];
  request.reason = reason;
  if (hold == Hold::own_lane) {
    const std::uint32_t thread_id = platform::thread_id();
    recording_->for_each_lane([&](const recording::Lane& lane) {
      const recording::ThreadIdentity thread = lane.identity();
      if (thread.id != thread_id || thread.exited) return;
      request.held.read(lane, recording_->clock(), recording::LaneCopy::Patience::none);
    });
  }
  request.ready.store(true);
  work_.ring();
  return true;
}

void Dumper::flush() noexcept {
  if (worker_.is_calling_thread() || start()) return;
  if (!has_triggers_ && accepted_.load() == 0) return;
  const std::uint64_t mine = ++flushes_asked_;
  work_.ring();
  for (std::uint32_t seen = flushed_.rings(); flushes_done_.load() < mine;
       seen = flushed_.rings()) {
    flushed_.wait(seen);
  }
}

void Dumper::run() noexcept {
  const EnabledGuard unobserved(false);
  StuckScopeFinder finder;
  for (;;) {
    const std::uint32_t seen = work_.rings();
    const bool closing = closing_.load();
    const std::uint64_t flushes = flushes_asked_.load();
    const bool flushing = flushes != flushes_done_.load();
    try {
      // One that the limits turn away stays unreported, and so asks again.
      Reason reason;
      if (!closing && !limits_.empty() && accepted_.load() < max_dumps_ &&
          finder.find(*recording_, limits_, flushing, reason) && enqueue(reason, Hold::nothing)) {
        finder.mark_reported();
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
      flushed_.ring();
    }
    if (closing) return;
    const bool watching = !limits_.empty() && accepted_.load() < max_dumps_;
    work_.wait(seen, watching ? StuckScopeFinder::period : std::chrono::milliseconds(0));
  }
}

void Dumper::write(Request& request, std::uint64_t number) noexcept {
  Dump dump;
  try {
    dump.path = path_.numbered(number);
    dump.reason = request.reason.view();
    Trace trace = recording::Reading(*recording_, &request.held).to_trace();
    trace.reason = dump.reason;
    save(trace, dump.path, path_.format(), dump.error);
  } catch (const std::bad_alloc&) {
    dump.error = std::make_error_code(std::errc::not_enough_memory);
  }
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
