// Catches the one slow request among many. Usage: flight_recorder_demo FOLDER
#include <recfn/flight_recorder.hpp>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

namespace {

void handle_request(int id) {
  RECFN_SCOPE("request", "id", id);
  if (id != 7000) return;
  RECFN_SCOPE("refill cache");
  std::this_thread::sleep_for(30ms);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: flight_recorder_demo FOLDER\n";
    return 2;
  }
  const std::string folder = argv[1];
  std::filesystem::create_directories(folder);

  recfn::FlightRecorderOptions options;
  options.record_inputs = true;
  options.dump_path = folder + "/flight-%n.json";
  options.slow_scopes = {{"request", 20ms}};
  options.dump_signal = SIGUSR2;
  options.dump_on_crash = true;
  options.on_dump = [](const recfn::Dump& dump) {
    std::cout << dump.reason << ": " << (dump.error ? dump.error.message() : dump.path) << '\n';
  };
  const recfn::FlightRecorder recorder(options);

  for (int id = 0; id < 100'000; ++id) handle_request(id);
}
