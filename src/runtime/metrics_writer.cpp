#include <recfn/metrics_writer.hpp>

#include <atomic>
#include <stdexcept>
#include <string>
#include <utility>

#include "observers/statistics/aggregator.hpp"
#include "platform/attempt.hpp"
#include "platform/process.hpp"
#include "platform/ticker.hpp"
#include "runtime/mishaps.hpp"
#include "runtime/path_pattern.hpp"
#include "runtime/save.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

class MetricsFile {
 public:
  MetricsFile(std::shared_ptr<Aggregator> figures, const std::filesystem::path& path,
              const MetricsWriterOptions& options)
      : figures_(std::move(figures)),
        pattern_(runtime::anchored(path.native())),
        file_for_each_process_(runtime::has_pid(pattern_)),
        options_(options.prometheus) {
    if (figures_ == nullptr) {
      throw std::invalid_argument("recfn: a MetricsWriter needs a Statistics that was started");
    }
    if (options.interval < std::chrono::milliseconds(1)) {
      throw std::invalid_argument("recfn: the interval for metrics must be at least 1 ms, not " +
                                  std::to_string(options.interval.count()) + " ns");
    }
    write();
    using InChild = platform::Ticker::InChild;
    ticker_.start(
        "recfn-metrics", options.interval, [this] { write_and_report(); },
        file_for_each_process_ ? InChild::goes_on : InChild::stops);
  }

  MetricsFile(const MetricsFile&) = delete;
  MetricsFile& operator=(const MetricsFile&) = delete;
  ~MetricsFile() { stop(); }

  bool is_running() const noexcept { return !stopped_.load() && owns_file(); }

  void write() {
    if (!owns_file()) return;
    const std::uint32_t pid = platform::process_id();
    const platform::CancellationShield no_cancellation;
    const Turn turn(writing_process_, pid);
    runtime::save_prometheus(figures_->snapshot(), options_, runtime::expand_pid(pattern_, pid));
  }

  void stop() noexcept {
    if (stopped_.exchange(true)) return;
    ticker_.stop();
    write_and_report();
  }

 private:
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
    const platform::ErrnoKeeper keeper;
    const EnabledGuard unobserved(false);
    try {
      write();
      failing_.store(false);
    } catch (const std::exception& failure) {
      if (!failing_.exchange(true)) runtime::report_exception(failure);
    }
  }

  const std::shared_ptr<Aggregator> figures_;
  const std::string pattern_;
  const bool file_for_each_process_;
  const PrometheusOptions options_;
  const std::uint32_t first_process_ = platform::process_id();
  std::atomic<std::uint32_t> writing_process_{0};
  std::atomic<bool> failing_{false};
  std::atomic<bool> stopped_{false};
  platform::Ticker ticker_;
};

}  // namespace detail

MetricsWriter::MetricsWriter(const Statistics& statistics, const std::filesystem::path& path,
                             const MetricsWriterOptions& options)
    : file_(std::make_unique<detail::MetricsFile>(statistics.aggregator_, path, options)) {}

MetricsWriter::MetricsWriter(const Statistics& statistics, const std::filesystem::path& path,
                             const MetricsWriterOptions& options, std::error_code& error) noexcept {
  error = platform::attempt([&] { *this = MetricsWriter(statistics, path, options); });
}

MetricsWriter::MetricsWriter(MetricsWriter&& other) noexcept = default;
MetricsWriter& MetricsWriter::operator=(MetricsWriter&& other) noexcept = default;
MetricsWriter::~MetricsWriter() = default;

MetricsWriter::operator bool() const noexcept { return file_ != nullptr && file_->is_running(); }

void MetricsWriter::write() {
  if (*this) file_->write();
}

void MetricsWriter::write(std::error_code& error) noexcept {
  error = platform::attempt([this] { write(); });
}

void MetricsWriter::stop() noexcept {
  if (file_ != nullptr) file_->stop();
}

RECFN_NAMESPACE_END
