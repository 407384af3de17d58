// Keeps the cost of measuring a very hot scope down, and writes metrics for a textfile collector.
#include <recfn/metrics_writer.hpp>
#include <recfn/statistics.hpp>

#include <chrono>
#include <iostream>

namespace {

volatile int last_item;

void process_batch() {
  RECFN_SCOPE("batch");
  for (int item = 0; item < 100'000; ++item) {
    RECFN_SCOPE("item");
    last_item = item;
  }
}

}  // namespace

int main() {
  recfn::StatisticsOptions options;
  options.overhead_budget = 0.01;
  recfn::Statistics statistics(options);

  recfn::MetricsWriterOptions metrics;
  metrics.interval = std::chrono::seconds(15);
  metrics.prometheus.labels = {{"service", "importer"}};
  recfn::MetricsWriter writer(statistics, "importer.prom", metrics);

  for (int batch = 0; batch < 20; ++batch) process_batch();

  for (const recfn::ScopeStats& row : statistics.snapshot().rows) {
    std::cout << row.name << ": " << row.calls << " calls, "
              << (row.estimated ? "estimated" : "exact") << ", rate " << row.sampling_rate << '\n';
  }
}
