#include <recfn/flight_recorder.hpp>

#include <list>
#include <optional>
#include <stdexcept>

#include "observers/recorder.hpp"
#include "observers/trace_builder.hpp"
#include "platform/attempt.hpp"
#include "platform/signals.hpp"
#include "runtime/dumps/crash_dump.hpp"
#include "runtime/dumps/dumper.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

std::size_t ring_bytes_for(const FlightRecorderOptions& options) {
  std::size_t bytes = 2 * recording::Ring::block_words * sizeof(recording::Word);
  const std::string given = std::to_string(options.memory_per_thread);
  if (options.memory_per_thread < bytes) {
    throw std::invalid_argument("recfn: memory_per_thread must be at least " +
                                std::to_string(bytes) + " bytes, not " + given);
  }
  while (bytes <= options.memory_per_thread / 2) bytes *= 2;
  if (bytes > options.memory_limit) {
    throw std::invalid_argument("recfn: memory_limit, " + std::to_string(options.memory_limit) +
                                ", is less than memory_per_thread, " + given);
  }
  return bytes;
}

}  // namespace

class Flight {
 public:
  explicit Flight(const FlightRecorderOptions& options)
      : dumper_(std::make_shared<dumps::Dumper>(options)) {
    if (options.dump_signal != 0 && !platform::is_ordinary_signal(options.dump_signal)) {
      throw std::invalid_argument("recfn: dump_signal " + std::to_string(options.dump_signal) +
                                  " is not a signal that a program can catch and survive");
    }
    recording::Recording::Settings settings = settings_from(options);
    settings.ring_bytes = ring_bytes_for(options);
    settings.watcher = dumper_;
    settings.watch_from = dumper_->limits().lowest();
    recording_ = std::make_shared<recording::Recording>(std::move(settings));
    dumper_->attach(*recording_);
    try {
      // First, so that a thread's first scope finds that it needs a stack for signals.
      listen(options);
      recorder_.emplace(recording_, options.categories, options.names,
                        Recorder::Reach::all_threads);
      if (const std::error_code error = dumper_->start()) {
        throw std::system_error(error, "recfn: cannot start the flight recorder's thread");
      }
    } catch (...) {
      dumper_->close();
      throw;
    }
  }

  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;

  ~Flight() {
    listeners_.clear();
    recorder_->stop();
    dumper_->close();
  }

  dumps::Dumper& dumper() const noexcept { return *dumper_; }
  const recording::Recording& recording() const noexcept { return *recording_; }

 private:
  void listen(const FlightRecorderOptions& options) {
    if (options.dump_signal != 0) {
      listeners_.emplace_back(
          options.dump_signal,
          [](void* dumper, int signal) noexcept {
            static_cast<dumps::Dumper*>(dumper)->request_by_signal(signal);
          },
          dumper_.get());
    }
    if (!options.dump_on_crash) return;
    crash_dump_ = std::make_unique<dumps::CrashDump>(*recording_, dumper_->path());
    for (const int crash : platform::crash_signals) {
      listeners_.emplace_back(
          crash,
          [](void* dump, int signal) noexcept {
            static_cast<dumps::CrashDump*>(dump)->write(signal);
          },
          crash_dump_.get());
    }
    platform::ensure_signal_stack();
  }

  std::shared_ptr<dumps::Dumper> dumper_;
  std::shared_ptr<recording::Recording> recording_;
  std::unique_ptr<dumps::CrashDump> crash_dump_;
  std::list<platform::SignalListener> listeners_;
  std::optional<Recorder> recorder_;
};

}  // namespace detail

FlightRecorder::FlightRecorder(const FlightRecorderOptions& options)
    : flight_(detail::start_or_throw([&] { return std::make_unique<detail::Flight>(options); })) {}

FlightRecorder::FlightRecorder(const FlightRecorderOptions& options,
                               std::error_code& error) noexcept {
  error = platform::attempt([&] { flight_ = std::make_unique<detail::Flight>(options); });
}

FlightRecorder::FlightRecorder(FlightRecorder&& other) noexcept = default;
FlightRecorder& FlightRecorder::operator=(FlightRecorder&& other) noexcept = default;
FlightRecorder::~FlightRecorder() = default;

FlightRecorder::operator bool() const noexcept { return flight_ != nullptr; }

Trace FlightRecorder::snapshot() const {
  return flight_ ? recording::Reading(flight_->recording()).to_trace() : Trace();
}

bool FlightRecorder::dump(std::string_view reason) noexcept {
  return flight_ && flight_->dumper().request_by_call(reason);
}

void FlightRecorder::flush() noexcept {
  if (flight_) flight_->dumper().flush();
}

void FlightRecorder::stop() noexcept { flight_.reset(); }

DumpCounts FlightRecorder::dump_counts() const noexcept {
  return flight_ ? flight_->dumper().counts() : DumpCounts();
}

RECFN_NAMESPACE_END
