#include "runtime/attach/tool_session.hpp"

#include <recfn/torch_ops.hpp>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "core/epoch.hpp"
#include "formats/formats.hpp"
#include "platform/clock.hpp"
#include "platform/linux/debuggers.hpp"
#include "platform/thread.hpp"
#include "runtime/session.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

constexpr std::chrono::nanoseconds shortest_poll = std::chrono::microseconds(100);
constexpr std::chrono::nanoseconds longest_poll = std::chrono::milliseconds(20);

std::chrono::nanoseconds next_poll(std::chrono::nanoseconds last) noexcept {
  return std::clamp(last * 3 / 2, shortest_poll, longest_poll);
}

}  // namespace

ToolSession::ToolSession(Mailbox& mailbox) noexcept
    : mailbox_(mailbox), last_heard_(platform::monotonic_time()), last_polled_(last_heard_) {
  mailbox_.replied_number.store(order_number_);
  mailbox_.is_serving.store(true);
  mailbox_.answered_token.store(token_);
}

std::optional<std::chrono::nanoseconds> ToolSession::poll() noexcept {
  if (!is_tool_there()) return std::nullopt;
  if (!take_order()) return delay_ = next_poll(delay_);
  try {
    carry_out(mailbox_.order.load());
    reply(Reply::done, {});
  } catch (const std::exception& error) {
    reply(Reply::failure_message,
          {failure_, std::string_view(error.what()).copy(failure_, sizeof failure_)});
  }
  return delay_ = shortest_poll;
}

bool ToolSession::is_tool_there() noexcept {
  const std::chrono::nanoseconds now = platform::monotonic_time();
  const std::uint8_t heartbeat = mailbox_.heartbeat.load();
  // While this thread was held up, the tool may have been too.
  const bool was_held_up = now - std::exchange(last_polled_, now) > attach_patience / 2;
  if (std::exchange(heartbeat_, heartbeat) != heartbeat || was_held_up) last_heard_ = now;
  return mailbox_.token.load() == token_ && now - last_heard_ < attach_patience &&
         (tool_process_ == 0 || platform::process_exists(tool_process_));
}

// A later tool changes the token before it gives an order.
bool ToolSession::take_order() noexcept {
  const std::uint8_t number = mailbox_.order_number.load();
  return mailbox_.token.load() == token_ && std::exchange(order_number_, number) != number;
}

void ToolSession::carry_out(Order order) {
  if (order == Order::start) return start();
  if (order == Order::stop) {
    if (statistics_) statistics_->stop();
    if (profiler_) finished_trace_ = profiler_->stop();
    return profiler_.reset();
  }
  if (order == Order::send_summary && statistics_)
    return write(to_json(statistics_->snapshot_with_open_calls()));
  if (order == Order::send_interval && statistics_) return write(to_json(statistics_->reset()));
  if (order != Order::send_trace || !(profiler_ || finished_trace_))
    throw std::invalid_argument("no recording is running");
  const Trace trace = profiler_ ? profiler_->snapshot() : std::move(*finished_trace_);
  finished_trace_.reset();
  formats::write_as(trace, TraceFormat::perfetto, *this);
}

void ToolSession::start() {
  detail::clear_epoch_marks();
  const Settings settings =
      parse_settings({mailbox_.options, ::strnlen(mailbox_.options, sizeof mailbox_.options)});
  if (!settings.mistakes.empty()) throw std::invalid_argument(settings.mistakes.front());
  if (settings.torch_ops && !has_had_torch_op_source())
    throw std::invalid_argument("--torch-ops needs a program that has called connect_torch_ops()");
  if (settings.needs_statistics()) statistics_.emplace(statistics_options(settings));
  if (settings.needs_profiler()) profiler_.emplace(profiler_options(settings));
}

void ToolSession::reply(Reply kind, std::string_view bytes) noexcept {
  mailbox_.reply = kind;
  mailbox_.reply_address = reinterpret_cast<std::uintptr_t>(bytes.data());
  mailbox_.reply_size = bytes.size();
  mailbox_.replied_number.store(order_number_);
}

void ToolSession::write(std::string_view bytes) {
  reply(Reply::piece, bytes);
  for (auto delay = shortest_poll; !take_order(); delay = next_poll(delay)) {
    if (is_tool_there()) {
      platform::sleep_for(delay);
      continue;
    }
    // Before the bytes are freed, so that a tool which reads them late does not trust them.
    mailbox_.is_serving.store(false);
    throw std::runtime_error("the tool has gone");
  }
}

}  // namespace runtime
RECFN_NAMESPACE_END
