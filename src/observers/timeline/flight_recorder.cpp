#include <recfn/flight_recorder.hpp>

#include <list>
#include <optional>
#include <stdexcept>

#include "base/attempt.hpp"
#include "base/unavailable.hpp"
#include "observers/common_options.hpp"
#include "observers/timeline/dumps/crash_dump.hpp"
#include "observers/timeline/dumps/dumper.hpp"
#include "observers/timeline/timeline_registration.hpp"
#include "observers/timeline/trace_builder.hpp"
#include "platform/signals.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

std::size_t ring_bytes_for(const FlightRecorderOptions& options) {
  std::size_t bytes = 2 * timeline::Ring::block_words * sizeof(timeline::Word);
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

class FlightRecording {
 public:
  explicit FlightRecording(const FlightRecorderOptions& options)
      : dumper_(std::make_shared<dumps::Dumper>(options)) {
    if (!platform::has_signals && (options.dump_signal != 0 || options.dump_on_crash))
      base::refuse_as_unavailable(options.dump_on_crash ? "dump_on_crash" : "dump_signal");
    if (options.dump_signal != 0 && !platform::is_ordinary_signal(options.dump_signal)) {
      throw std::invalid_argument("recfn: dump_signal " + std::to_string(options.dump_signal) +
                                  " is not a signal that a program can catch and survive");
    }
    timeline::TimelineObserver::Settings settings = settings_from(options);
    settings.ring_bytes = ring_bytes_for(options);
    const double share = budget::checked_share(options.overhead_budget.value_or(0));
    settings.under_budget = share > 0 || !options.overhead_budget;
    if (share > 0) budget::costs_with(options.clock);  // While nothing observes.
    std::vector<std::string> watched;
    for (const SlowScope& scope : options.slow_scopes) watched.push_back(scope.name);
    settings.watcher = dumper_;
    settings.watch_from = dumper_->limits().lowest();
    recording_ = std::make_shared<timeline::TimelineObserver>(std::move(settings));
    dumper_->attach(*recording_);
    try {
      // First, so that a thread's first scope finds that it needs a stack for signals.
      if constexpr (platform::has_signals) listen(options);
      recorder_.emplace(
          recording_,
          with_common_options(timeline::TimelineObserver::observer(recording_), options),
          TimelineRegistration::Reach::all_threads, share, std::move(watched));
      dumper_->start();
    } catch (...) {
      dumper_->close();
      throw;
    }
  }

  FlightRecording(const FlightRecording&) = delete;
  FlightRecording& operator=(const FlightRecording&) = delete;

  ~FlightRecording() {
    listeners_.clear();
    recorder_->stop();
    dumper_->close();
  }

  dumps::Dumper& dumper() const noexcept { return *dumper_; }
  const timeline::TimelineObserver& recording() const noexcept { return *recording_; }

 private:
  void listen(const FlightRecorderOptions& options) {
    if (options.dump_signal != 0) {
      listeners_.emplace_back(
          options.dump_signal,
          [](void* dumper, int signal, bool) noexcept {
            static_cast<dumps::Dumper*>(dumper)->request_by_signal(signal);
          },
          dumper_.get());
    }
    if (!options.dump_on_crash) return;
    crash_dump_ =
        std::make_unique<dumps::CrashDump>(*recording_, dumper_->path(), dumper_->dump_size());
    for (const int crash : platform::crash_signals) {
      listeners_.emplace_back(
          crash,
          [](void* dump, int signal, bool fatal) noexcept {
            static_cast<dumps::CrashDump*>(dump)->write(signal, fatal);
          },
          crash_dump_.get());
    }
    platform::ensure_signal_stack();
  }

  std::shared_ptr<dumps::Dumper> dumper_;
  std::shared_ptr<timeline::TimelineObserver> recording_;
  std::unique_ptr<dumps::CrashDump> crash_dump_;
  std::list<platform::SignalListener> listeners_;
  std::optional<TimelineRegistration> recorder_;
};

}  // namespace detail

FlightRecorder::FlightRecorder(const FlightRecorderOptions& options)
    : flight_(detail::start_or_throw(
          [&] { return std::make_unique<detail::FlightRecording>(options); })) {}

FlightRecorder::FlightRecorder(const FlightRecorderOptions& options,
                               std::error_code& error) noexcept {
  error = base::attempt([&] { flight_ = std::make_unique<detail::FlightRecording>(options); });
}

FlightRecorder::FlightRecorder(FlightRecorder&& other) noexcept = default;
FlightRecorder& FlightRecorder::operator=(FlightRecorder&& other) noexcept = default;
FlightRecorder::~FlightRecorder() = default;

FlightRecorder::operator bool() const noexcept { return flight_ != nullptr; }

Trace FlightRecorder::snapshot() const {
  return flight_ ? timeline::TimelineSnapshot(flight_->recording()).to_trace() : Trace();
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
