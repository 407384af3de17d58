#include <recfn/metrics_writer.hpp>

#include <atomic>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/attempt.hpp"
#include "base/cancellation_shield.hpp"
#include "base/path_pattern.hpp"
#include "formats/save.hpp"
#include "observers/statistics/statistics_registration.hpp"
#include "platform/background_thread.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

class MetricsFile {
 public:
  MetricsFile(std::shared_ptr<StatisticsRegistration> figures, const std::filesystem::path& path,
              const MetricsWriterOptions& options)
      : figures_(std::move(figures)),
        pattern_(base::anchored(path.native())),
        file_for_each_process_(base::has_pid(pattern_)),
        options_(options.prometheus),
        thread_(
            "recfn-metrics",
            [this, interval = options.interval] {
              write_and_report();
              return interval;
            },
            options.interval,
            file_for_each_process_ ? InChild::resumes : InChild::waits_for_start) {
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

  MetricsFile(const MetricsFile&) = delete;
  MetricsFile& operator=(const MetricsFile&) = delete;
  ~MetricsFile() { stop(); }

  bool is_running() const noexcept { return !stopped_.load() && owns_file(); }

  void write() {
    if (!owns_file()) return;
    const std::uint32_t pid = platform::process_id();
    const base::CancellationShield no_cancellation;
    const Turn turn(writing_process_, pid);
    formats::save_prometheus(figures_->snapshot(), options_, base::expand_pid(pattern_, pid));
  }

  void stop() noexcept {
    if (stopped_.exchange(true)) return;
    thread_.stop();
    write_and_report();
  }

 private:
  using InChild = platform::BackgroundThread::InChild;

  // Keeps an older snapshot from replacing a newer one. Unlike a mutex it names the process that
  // holds it, so it is free in a forked child.
  class Turn {
   public:
    Turn(std::atomic<std::uint32_t>& holder, std::uint32_t pid) noexcept : holder_(holder) {
      for (platform::Backoff backoff; holder.exchange(pid) == pid;) backoff.wait();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { holder_.store(0); }

   private:
    std::atomic<std::uint32_t>& holder_;
  };

  bool owns_file() const noexcept {
    return file_for_each_process_ || platform::process_id() == first_process_;
  }

  void write_and_report() noexcept {
    const base::ErrnoKeeper keeper;
    const EnabledGuard unobserved(false);
    try {
      write();
      failing_.store(false);
    } catch (const std::exception& failure) {
      if (!failing_.exchange(true)) runtime::report_exception(failure);
    }
  }

  const std::shared_ptr<StatisticsRegistration> figures_;
  const std::string pattern_;
  const bool file_for_each_process_;
  const PrometheusOptions options_;
  const std::uint32_t first_process_ = platform::process_id();
  std::atomic<std::uint32_t> writing_process_{0};
  std::atomic<bool> failing_{false};
  std::atomic<bool> stopped_{false};
  platform::BackgroundThread thread_;
};

}  // namespace detail

MetricsWriter::MetricsWriter(const Statistics& statistics, const std::filesystem::path& path,
                             const MetricsWriterOptions& options)
    : file_(std::make_unique<detail::MetricsFile>(statistics.registration_, path, options)) {}

MetricsWriter::MetricsWriter(const Statistics& statistics, const std::filesystem::path& path,
                             const MetricsWriterOptions& options, std::error_code& error) noexcept {
  error = base::attempt([&] { *this = MetricsWriter(statistics, path, options); });
}

MetricsWriter::MetricsWriter(MetricsWriter&& other) noexcept = default;
MetricsWriter& MetricsWriter::operator=(MetricsWriter&& other) noexcept = default;
MetricsWriter::~MetricsWriter() = default;

MetricsWriter::operator bool() const noexcept { return file_ != nullptr && file_->is_running(); }

void MetricsWriter::write() {
  if (*this) file_->write();
}

void MetricsWriter::write(std::error_code& error) noexcept {
  error = base::attempt([this] { write(); });
}

void MetricsWriter::stop() noexcept {
  if (file_ != nullptr) file_->stop();
}

RECFN_NAMESPACE_END
