// Has a guard, and a thread of recfn's that is stopped while Windows unloads this module.
#include <recfn/flight_recorder.hpp>

#include <optional>

namespace {

std::optional<recfn::FlightRecorder> recorder;

}  // namespace

extern "C" __declspec(dllexport) void run_plugin(const char* dump_path) {
  recfn::FlightRecorderOptions options;
  options.dump_path = dump_path;
  recorder.emplace(options);
  RECFN_BEGIN("in plugin").end();
  recorder->dump();
  recorder->flush();
}
