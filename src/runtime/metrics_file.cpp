#include "runtime/metrics_file.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/cancellation_shield.hpp"
#include "base/path_pattern.hpp"
#include "base/path_text.hpp"
#include "observers/statistics/statistics_registration.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

std::string to_prometheus_with_pid(const Summary& summary, PrometheusOptions options) {
  for (auto& label : options.labels)
    label.second = base::expand_pid(label.second, platform::process_id());
  return to_prometheus(summary, options);
}

void add_pid_label(PrometheusOptions& options) {
  const auto tells_pid = [](const auto& label) {
    return label.first == "pid" || base::has_pid(label.second);
  };
  if (std::none_of(options.labels.begin(), options.labels.end(), tells_pid))
    options.labels.emplace_back("pid", "%p");
}

// Keeps an older snapshot from replacing a newer one. Unlike a mutex it names the process that
// holds it, so it is free in a forked child.
class MetricsFile::Turn {
 public:
  explicit Turn(std::atomic<std::uint32_t>& holder) noexcept : holder_(holder) {
    const std::uint32_t pid = platform::process_id();
    for (platform::Backoff backoff; holder.exchange(pid) == pid;) backoff.wait();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { holder_.store(0); }

 private:
  std::atomic<std::uint32_t>& holder_;
};

MetricsFile::MetricsFile(std::shared_ptr<StatisticsRegistration> figures,
                         const std::filesystem::path& path, const MetricsWriterOptions& options)
    : figures_(std::move(figures)),
      pattern_(base::anchored(base::text_of(path))),
      options_(options.prometheus),
      thread_(
          "recfn-metrics",
          [this, interval = options.interval] {
            if (!stopped_.load()) write_and_report(false);
            return interval;
          },
          options.interval, platform::BackgroundThread::InChild::resumes),
      fork_listener_(
          [](void* context) {
            auto& self = *static_cast<MetricsFile*>(context);
            self.writes_left_out_.store(0);
            if (platform::fork_continues_run() && !self.is_forked())
              self.owner_.store(platform::process_id());
          },
          this) {
  if (figures_ == nullptr) {
    throw std::invalid_argument("recfn: a MetricsWriter needs a Statistics that was started");
  }
  if (options.interval < std::chrono::milliseconds(1)) {
    throw std::invalid_argument("recfn: the interval for metrics must be at least 1 ms, not " +
                                std::to_string(options.interval.count()) + " ns");
  }
  write();
  thread_.start_or_throw();
}

bool MetricsFile::is_forked() const noexcept {
  return platform::first_process_id() != first_process_;
}

bool MetricsFile::is_running() const noexcept {
  return !stopped_.load() && (base::has_pid(pattern_) || owner_.load() == platform::process_id());
}

void MetricsFile::write() {
  const base::CancellationShield no_cancellation;
  const Turn turn(writing_process_);
  save(figures_->snapshot());
}

void MetricsFile::stop() noexcept {
  if (stopped_.exchange(true)) return;
  thread_.stop();
  write_and_report(true);
}

void MetricsFile::stop_thread() noexcept {
  cease_writing();
  thread_.stop();
}

Summary MetricsFile::last_figures() {
  const Turn turn(writing_process_);
  return figures_->snapshot();
}

void MetricsFile::write_last(const Summary& summary) {
  if (may_write(summary, true)) formats::apart_from_host(pattern_, [&] { save(summary); });
}

// A service that forks and lets its parent go is the same service, and so its child takes the file
// over. The first time that a child is turned away, the parent may only be about to go.
bool MetricsFile::may_write(const Summary& summary, bool last) {
  const bool has_figures = !summary.rows.empty() || summary.dropped != 0;
  if (base::has_pid(pattern_)) return has_figures || !is_forked();
  if (owner_.load() == platform::process_id()) return has_figures || !last;
  if (!has_figures) return false;
  if (platform::has_ended(owner_.load())) return owner_.store(platform::process_id()), true;
  const int before = writes_left_out_.fetch_add(1);
  if (before == 1 || (before == 0 && last)) {
    report_error("the scopes of forked process " + std::to_string(platform::process_id()) +
                 " are not in " + pattern_ + "; put %p in the path for a file of its own");
  }
  return false;
}

void MetricsFile::save(const Summary& summary) {
  const EnabledGuard unobserved(false);
  files_.write(base::expand_pid(pattern_, platform::process_id()),
               [&](formats::Sink& file, bool elsewhere) {
                 PrometheusOptions options = options_;
                 if (elsewhere) add_pid_label(options);
                 file.write(to_prometheus_with_pid(summary, std::move(options)));
               });
}

void MetricsFile::write_and_report(bool last) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield no_cancellation;
  const EnabledGuard unobserved(false);
  try {
    const Turn turn(writing_process_);
    const Summary summary = figures_->snapshot();
    // The last is for a caller, who may be holding the loader's lock.
    if (may_write(summary, last))
      last ? save(summary) : formats::apart_from_host(pattern_, [&] { save(summary); });
    failing_.store(false);
  } catch (const std::exception& failure) {
    if (!failing_.exchange(true)) runtime::report_exception(failure);
  }
}

}  // namespace detail
RECFN_NAMESPACE_END
