// The command's side of runtime/attach/mailbox.hpp.
#pragma once

#include <recfn/load.hpp>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "cli/attach/flags.hpp"
#include "cli/attach/process_memory.hpp"
#include "runtime/attach/mailbox.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

/// From now on the first SIGINT, SIGTERM or SIGHUP only makes was_asked_to_stop() true.
void catch_requests_to_stop();
bool was_asked_to_stop();

/// The host is no longer serving this command.
struct Detached : std::runtime_error {
  Detached(const std::string& message, bool is_gone)
      : std::runtime_error(message), host_is_gone(is_gone) {}
  bool host_is_gone;
};

/// A result as the host sent it, in a file that has no name.
class Received {
 public:
  Received();
  void append(const std::vector<char>& bytes) const;
  std::variant<Trace, Summary> load() const;

 private:
  std::unique_ptr<base::Descriptor> file_ = std::make_unique<base::Descriptor>();
};

class Attachment {
 public:
  /// Waits for the process to run a guard, and starts the observers of the plan. Throws
  /// std::runtime_error, which names the process and the cause.
  explicit Attachment(const AttachPlan& plan);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() { leave(); }

  /// Such as "shop (4700)".
  const std::string& label() const { return label_; }

  /// These throw Detached. An exiting host waits briefly for its last orders.
  bool host_is_exiting() const;
  Received order(runtime::Order order);

 private:
  void find_mailboxes(const AttachPlan& plan);
  void wait_for_answer(std::chrono::nanoseconds wait);
  std::string why_no_answer(std::chrono::nanoseconds wait, runtime::Hindrance hindrance) const;
  void wait_for_reply() const;
  void check_serving() const;
  void beat_until_leaving();
  void leave() noexcept;

  template <class Value>
  Value get(std::uint64_t address) const;
  template <class Value>
  void set(std::uint64_t address, const Value& value) const;

  std::string label_;
  std::optional<ProcessMemory> memory_;
  /// One for each copy of the library in the process.
  std::vector<ProcessMemory::Published> mailboxes_;
  /// The one that answered.
  std::uint64_t mailbox_ = 0;
  std::uint64_t token_ = 0;
  std::uint8_t order_number_ = 0;

  std::mutex lock_;
  std::condition_variable leaving_changed_;
  bool is_leaving_ = false;
  std::thread heartbeat_;
};

}  // namespace cli
RECFN_NAMESPACE_END
