// Carries out the orders of one attached tool, on a thread of the library's own.
#pragma once

#include <recfn/profiler.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "formats/output.hpp"
#include "observers/statistics/statistics_registration.hpp"
#include "runtime/attach/mailbox.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

class ToolSession final : formats::Sink {
 public:
  /// Answers the mailbox's token.
  explicit ToolSession(Mailbox& mailbox) noexcept;

  /// Gives the time until the next call, or nothing once the tool has gone.
  std::optional<std::chrono::nanoseconds> poll() noexcept;

 private:
  bool is_tool_there() noexcept;
  bool take_order() noexcept;
  void carry_out(Order order);
  void start();
  void reply(Reply kind, std::string_view bytes) noexcept;
  /// Returns once the tool has read them.
  void write(std::string_view bytes) override;

  Mailbox& mailbox_;
  const std::uint64_t token_ = mailbox_.token.load();
  const std::uint32_t tool_process_ = mailbox_.tool_process.load();
  std::uint8_t order_number_ = mailbox_.order_number.load();
  std::uint8_t heartbeat_ = 0;
  std::chrono::nanoseconds last_heard_;
  std::chrono::nanoseconds last_polled_;
  std::chrono::nanoseconds delay_{};
  char failure_[512] = {};

  std::optional<detail::StatisticsRegistration> statistics_;
  std::optional<Profiler> profiler_;
  std::optional<Trace> finished_trace_;
};

}  // namespace runtime
RECFN_NAMESPACE_END
