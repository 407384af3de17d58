// All that passes between a host and the recfn command that attaches to it. The command reads and
// writes the host's memory, as a debugger does, so the kernel decides who may attach, and the host
// needs no descriptor.
//
// 1. The tool writes a new token, and marks the epochs until a guard has started the host's thread.
// 2. That thread copies the token to `answered_token`.
// 3. The tool gives orders, one at a time, and reads each reply.
// 4. The thread ends once the token changes, or the heartbeat stops.
//
// Only single bytes pass between the two in one piece. So each side writes its data first, and then
// the byte that tells of it.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace runtime {

enum class Order : std::uint8_t {
  /// Starts the observers that `options` ask for. The files that they name are never written.
  start,
  stop,
  /// These reply with a summary's JSON: of all calls, and of those since the last such order.
  send_summary,
  send_interval,
  /// Replies with a .pftrace.
  send_trace,
  send_next_piece,
};

enum class Reply : std::uint8_t { piece, done, failure_message };

/// Why the last guard that saw a request did not start the thread.
enum class Hindrance : std::uint8_t { none, unsafe_place, thread_is_unobserved, no_thread };

/// A host lets go of a tool that is silent for this long, and waits as long for one when it exits.
inline constexpr std::chrono::seconds attach_patience{2};

struct Mailbox {
  /// Raise it with any change to this file, but to its comments.
  static constexpr std::uint32_t this_version = 1;

  // Written as the library is loaded, `address` last. These two stay first in every version.
  std::atomic<std::uint64_t> address;
  std::uint32_t version;
  bool refuses;
  bool has_own_allocator;
  /// In the order in which the mark is to be stored at the top of each.
  std::uint64_t epoch_addresses[2];
  std::uint8_t epoch_mark;

  // Written by the host.
  std::atomic<std::uint64_t> answered_token;
  std::atomic<bool> is_serving;
  std::atomic<bool> is_exiting;
  std::atomic<Hindrance> hindrance;
  std::atomic<std::uint8_t> replied_number;
  Reply reply;
  /// They last until the next order.
  std::uint64_t reply_address;
  std::uint64_t reply_size;

  // Written by the tool.
  std::atomic<std::uint64_t> token;
  /// 0 if the host knows the tool by another id, or by none.
  std::atomic<std::uint32_t> tool_process;
  std::atomic<std::uint8_t> heartbeat;
  std::atomic<std::uint8_t> order_number;
  std::atomic<Order> order;
  /// As the value of RECFN, and terminated.
  char options[3840];
};

}  // namespace runtime
RECFN_NAMESPACE_END
