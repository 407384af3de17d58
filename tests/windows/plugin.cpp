// Starts and stops threads of recfn's while Windows holds its loader's lock.
#include <recfn/flight_recorder.hpp>

namespace {

recfn::FlightRecorderOptions with_thread() {
  recfn::FlightRecorderOptions options;
  options.slow_scopes = {{"never", std::chrono::hours(1)}};
  options.dump_path = "plugin.json";
  return options;
}

const bool has_started_and_stopped_one = static_cast<bool>(recfn::FlightRecorder(with_thread()));
recfn::FlightRecorder recorder(with_thread());

}  // namespace

extern "C" __declspec(dllexport) void dump_in_plugin() {
  RECFN_BEGIN("in plugin").end();
  recorder.dump();
  recorder.flush();
}

extern "C" __declspec(dllexport) void spin_in_plugin() {
  for (;;) RECFN_BEGIN("in plugin").end();
}
