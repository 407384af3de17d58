// A request with three steps: one computes, one waits for a lock, and one allocates. Try
//
//   recfn run --cpu --allocations -- ./slow_request
#include <recfn/statistics.hpp>

#include <chrono>
#include <cstdint>
#include <future>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

std::mutex stock_lock;

std::uint64_t checksum() {
  RECFN_FUNCTION();
  volatile std::uint64_t hash = 1;
  for (int i = 0; i < 2'000'000; ++i) hash = hash * 31 + 7;
  return hash;
}

void read_stock() {
  RECFN_FUNCTION();
  const std::lock_guard<std::mutex> lock(stock_lock);
}

std::size_t render() {
  RECFN_FUNCTION();
  const std::vector<std::string> lines(200, std::string(1000, 'x'));
  return lines.size();
}

void request() {
  RECFN_FUNCTION();
  read_stock();
  checksum();
  render();
}

// Holds the lock for a while, as a slow writer would.
std::thread start_restocking() {
  std::promise<void> locked;
  std::future<void> has_lock = locked.get_future();
  std::thread thread([locked = std::move(locked)]() mutable {
    const std::lock_guard<std::mutex> lock(stock_lock);
    locked.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  });
  has_lock.wait();
  return thread;
}

}  // namespace

int main() {
  recfn::StatisticsOptions options;
  options.cpu = true;
  recfn::Statistics statistics(options);

  for (int i = 0; i < 20; ++i) {
    std::thread restocking = start_restocking();
    request();
    restocking.join();
  }

  const recfn::Summary summary = statistics.stop();
  for (const char* name : {"checksum", "read_stock"}) {
    const recfn::ScopeStats& row = *summary.find(name);
    const std::uint64_t cpu = recfn::find_measure(row.measures, recfn::Measure::cpu)->total;
    const std::uint64_t blocked = recfn::find_measure(row.measures, recfn::Measure::blocked)->total;
    std::cout << name << " is mostly " << (cpu > blocked ? "on the CPU" : "blocked") << '\n';
  }
}
