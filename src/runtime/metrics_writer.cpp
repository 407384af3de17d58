#include <recfn/metrics_writer.hpp>

#include "base/attempt.hpp"
#include "runtime/metrics_file.hpp"

RECFN_NAMESPACE_BEGIN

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
