// A small HTTP service that leaves recfn on: budgeted statistics at /metrics, and a flight recorder
// that catches slow requests. docs/production.md walks through it.
#include <httplib.h>

#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/statistics.hpp>

#include <charconv>
#include <chrono>
#include <csignal>
#include <iostream>
#include <optional>
#include <string>
#include <thread>

#include "database.hpp"

namespace {

using namespace std::chrono_literals;

constexpr const char* loopback = "127.0.0.1";

std::optional<int> to_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

std::string render(const std::vector<shop::Order>& orders) {
  RECFN_FUNCTION();
  std::string text;
  for (const shop::Order& order : orders) {
    text +=
        std::to_string(order.id) + '\t' + order.item + '\t' + std::to_string(order.cents) + '\n';
  }
  return text;
}

std::string list_orders(int customer) {
  RECFN_SCOPE("request", "customer", customer);
  thread_local shop::Database database;
  return render(database.dearest_orders(customer, 10));
}

void serve_orders(const httplib::Request& request, httplib::Response& response) {
  const std::optional<int> customer = to_number(request.get_param_value("customer"));
  if (!customer) {
    response.status = 400;
    return response.set_content("Ask for /orders?customer=NUMBER\n", "text/plain");
  }
  const auto began = std::chrono::steady_clock::now();
  const std::string body = list_orders(*customer);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  response.set_header("Server-Timing", "app;dur=" + std::to_string(took.count()));
  response.set_content(body, "text/plain");
}

recfn::Statistics start_statistics() {
  recfn::StatisticsOptions options;
  options.overhead_budget = 0.01;
  return recfn::Statistics(options);
}

recfn::FlightRecorder start_flight_recorder() {
  recfn::FlightRecorderOptions options;
  options.record_inputs = true;
  options.slow_scopes = {{"request", 10ms}};
  options.dump_signal = SIGUSR2;
  options.dump_on_crash = true;
  options.dump_path = "shop-%p-%n.json";
  options.on_dump = [](const recfn::Dump& dump) {
    std::cout << dump.path << ": " << (dump.error ? dump.error.message() : dump.reason)
              << std::endl;
  };
  return recfn::FlightRecorder(options);
}

void serve_metrics(httplib::Server& server, const recfn::Statistics& statistics) {
  recfn::PrometheusOptions options;
  options.labels = {{"service", "shop"}};
  server.Get("/metrics", [&statistics, options](const auto&, httplib::Response& response) {
    response.set_content(recfn::to_prometheus(statistics.snapshot(), options),
                         "text/plain; version=0.0.4");
  });
}

int serve_until(const sigset_t& stop_signals, httplib::Server& server, int port) {
  if (port == 0) {
    port = server.bind_to_any_port(loopback);
  } else if (!server.bind_to_port(loopback, port)) {
    port = -1;
  }
  if (port < 0) {
    std::cerr << "shop: cannot listen on that port\n";
    return 1;
  }
  std::thread listener([&] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::sleep_for(1ms);
  std::cout << "listening on http://" << loopback << ':' << port << std::endl;
  int received = 0;
  sigwait(&stop_signals, &received);
  server.stop();
  listener.join();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<int> port = argc > 1 ? to_number(argv[1]) : 8080;
  const bool observed = argc < 3;
  if (!port || *port > 65535 || argc > 3 || (!observed && std::string(argv[2]) != "--unobserved")) {
    std::cerr << "usage: shop [PORT [--unobserved]]   (port 0 picks a free one)\n";
    return 2;
  }

  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  shop::Database database;
  database.fill();

  std::optional<recfn::Statistics> statistics;
  std::optional<recfn::FlightRecorder> recorder;
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(8); };
  server.set_tcp_nodelay(true).set_keep_alive_max_count(1000);
  server.Get("/orders", serve_orders);
  if (observed) {
    statistics = start_statistics();
    recorder = start_flight_recorder();
    serve_metrics(server, *statistics);
  }
  return serve_until(stop_signals, server, *port);
}
