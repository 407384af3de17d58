// Writes the files that the library makes on its own account, beside other processes that were
// given the same paths.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "formats/output.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// For one thread at a time. A forked child may go on with it.
class JobFiles {
 public:
  /// `elsewhere` says that the data is not going to the path that was asked for.
  using Render = std::function<void(Sink& file, bool elsewhere)>;

  /// `job` is a platform::job_id, or empty.
  explicit JobFiles(std::string job = {}) : job_(std::move(job)) {}

  /// Replaces the file in one step, unless another has written it since this object was made, or in
  /// the same job. Then `run.json` becomes `run.PID.json`. Gives the path that it wrote. Throws
  /// std::system_error.
  std::string write(const std::string& path, const Render& render);

 private:
  bool is_taken(const std::string& path) const;
  void remember(const std::string& path, std::chrono::nanoseconds time);

  std::string job_;
  std::chrono::nanoseconds began_ = platform::wall_time();
  std::map<std::string, std::chrono::nanoseconds> written_;
};

/// Runs work that writes to `path` with descriptors that the host cannot close, unless the path
/// stands for one of the host's.
void apart_from_host(const std::string& path, const std::function<void()>& work);

}  // namespace formats
RECFN_NAMESPACE_END
