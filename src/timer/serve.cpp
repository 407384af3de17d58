// The Timers' end of the protocol that src/compare/program.cpp describes.
#include <recfn/timer/serve.hpp>

#include <fmt/format.h>

#include <cstdlib>
#include <deque>

#include "base/descriptor.hpp"
#include "base/write_all.hpp"
#include "timer/block_size.hpp"
#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

// Without `env`, which says which build it is.
std::string served_name(const TaskSpec& task) {
  std::string name;
  for (const std::string& part : {task.label, task.sub_label, task.description}) {
    if (!part.empty()) name.append(name.empty() ? "" : "/").append(printable(part));
  }
  if (name.empty()) name = "unnamed";
  return task.threads > 1 ? fmt::format("{}/threads:{}", name, task.threads) : name;
}

class ServedTimer {
 public:
  ServedTimer(const Timer& timer, std::size_t index)
      : runner_(timer), name_(served_name(timer.task())) {
    fields_ = fmt::format(R"("family_index": {}, "threads": {}, "run_name": )", index,
                          timer.task().threads);
    base::append_json_string(fields_, name_);
  }

  const std::string& name() const { return name_; }
  std::string description() const { return "{" + fields_ + "}"; }

  std::string take_turn(Seconds duration) {
    runner_.enter();
    if (!size_) {
      runner_.warm_up(1);
      size_ = size_for_duration(runner_, duration, 100 * duration + Seconds(1));
    }
    // The first calls after the other side's turn find cold caches.
    const std::int64_t calls = size_->calls;
    if (calls > 1) runner_.run((calls + 7) / 8);
    const Seconds time = runner_.run(calls);
    if (runner_.config().on_block) runner_.config().on_block(calls, time);
    runner_.leave();
    if (!size_->measurable)
      return "{" + fields_ + R"(, "skip_message": "the clock did not see the calls"})";
    return fmt::format(
        R"({{{0}, "iterations": {1}, "real_time": {2}, "cpu_time": {2}, "time_unit": "s"}})",
        fields_, calls, time.count() / static_cast<double>(calls));
  }

 private:
  Runner runner_;
  std::string name_;
  std::string fields_;
  std::optional<BlockSize> size_;
};

// Sends a message, and gives the next request, or nothing once the socket has closed.
std::optional<std::string> exchange_messages(const base::Descriptor& socket,
                                             const std::string& message) {
  if (base::write_all(socket.get(), {message.c_str(), message.size() + 1}) != 0)
    return std::nullopt;
  std::string request;
  while (request.empty() || request.back() != '\0') {
    char buffer[256];
    const std::ptrdiff_t count = socket.read(buffer, sizeof buffer);
    if (count <= 0) return std::nullopt;
    request.append(buffer, static_cast<std::size_t>(count));
  }
  request.pop_back();
  return request;
}

std::string as_readings(const std::vector<std::string>& runs) {
  std::string list;
  for (const std::string& run : runs) list.append(list.empty() ? "" : ", ").append(run);
  return "{\"benchmarks\": [" + list + "]}";
}

}  // namespace
}  // namespace timing

bool serve_timers(const std::vector<Timer>& timers) {
  // Open until the exit, so that the command waits to hear of an exception.
  static base::Descriptor& socket = *new base::Descriptor;
  if (!socket.inherit("RECFN_COMPARE_SOCKET")) return false;

  std::deque<timing::ServedTimer> served;
  std::vector<std::string> runs;
  runs.reserve(timers.size());
  for (const Timer& timer : timers)
    runs.push_back(served.emplace_back(timer, served.size()).description());
  std::string message = "timers 1\n" + timing::as_readings(runs);
  while (const std::optional<std::string> request = timing::exchange_messages(socket, message)) {
    const std::chrono::nanoseconds duration(std::strtoll(request->c_str(), nullptr, 10));
    const std::string name = request->substr(request->find(' ') + 1);
    runs.clear();
    for (timing::ServedTimer& timer : served) {
      if (timer.name() == name) runs.push_back(timer.take_turn(duration));
    }
    message = timing::as_readings(runs);
  }
  return true;
}

RECFN_NAMESPACE_END
