// How results are written when the process is asked to end. Each kind of system has its own way:
// by_process_copy.cpp on Linux, by_thread.cpp on other POSIX systems, and by_console.cpp on
// Windows.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "platform/thread.hpp"
#include "runtime/session.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

inline constexpr std::chrono::seconds time_for_results{10};

inline Session* the_session = nullptr;

inline constexpr std::uint32_t no_writer = 0;
inline constexpr std::uint32_t all_written = ~std::uint32_t{0};
/// The id of the thread that is writing the results, or one of the two above.
inline std::atomic<std::uint32_t> results_writer{no_writer};

inline bool become_writer() noexcept {
  std::uint32_t expected = no_writer;
  return results_writer.compare_exchange_strong(expected, platform::thread_id());
}

void listen_for_end_requests() noexcept;
bool exits_in_signal_handler() noexcept;
/// For the writer, in place of Session::finish().
void finish_in_handler() noexcept;
/// For the writer, once it is done.
void die_if_asked_to_end() noexcept;

}  // namespace runtime
RECFN_NAMESPACE_END
