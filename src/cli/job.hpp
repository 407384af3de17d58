// Runs a program in this one's place: with its signals, and to its ending.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace cli {

struct JobEnding {
  std::uint32_t process = 0;
  int exit_code = 0;
  /// The signal that ended the program, or 0.
  int signal = 0;
  /// Some processes that it started had not ended when the wait was over.
  bool left_running = false;
};

/// Starts the command with RECFN set to `options`, and passes signals on to it. Once it has ended,
/// waits up to `wait` for the processes that it left behind. Throws std::system_error if it cannot
/// be started. Those signals stay blocked afterwards, so that a late one does not lose the results.
JobEnding run_job(std::vector<std::string> command, const std::string& options,
                  std::chrono::nanoseconds wait);

/// Dies of the program's signal, if it had one, or else gives its exit code.
int end_like(const JobEnding& ending);

}  // namespace cli
RECFN_NAMESPACE_END
