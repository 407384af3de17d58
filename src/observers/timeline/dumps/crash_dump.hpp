// Writes a flight recorder's rings and open scopes from inside the handler of a fatal signal, as
// Chrome's trace events. It takes no lock and does not use the heap, as either may be what broke.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "observers/timeline/dumps/crash_json.hpp"
#include "observers/timeline/dumps/dump_path.hpp"
#include "observers/timeline/page_buffer.hpp"
#include "observers/timeline/thread_log_copy.hpp"
#include "observers/timeline/timeline_observer.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

class CrashDump {
 public:
  /// Reserves its memory now, in case the crash comes of a lack of it. Throws std::bad_alloc.
  CrashDump(const timeline::TimelineObserver& recording, const DumpPath& path,
            std::size_t dump_size);

  /// Of the signals that a handler of the host's may deal with, only a process's first is written.
  /// Threads that get one meanwhile wait for it.
  void write(int signal, bool fatal) noexcept;

 private:
  struct Slice;

  void write_file(int signal) noexcept;
  void note_losses() noexcept;
  void write_thread_log(const timeline::ThreadLog& thread_log, std::uint64_t most_words) noexcept;
  void write_thread(std::uint32_t id, std::string_view name, bool crashed) noexcept;
  void hold(const timeline::Event& event) noexcept;
  void write_event(const Slice& slice, std::uint32_t thread) noexcept;
  void write_label(std::string_view kind, std::uint32_t thread, std::string_view key,
                   std::string_view text) noexcept;
  CrashJson& start_event(std::string_view phase, std::uint32_t thread) noexcept;
  void write_details(const timeline::Event& event, bool unfinished) noexcept;

  const timeline::TimelineObserver& recording_;
  const DumpPath& path_;
  const std::size_t dump_size_;
  const std::chrono::nanoseconds made_at_ = platform::wall_time();
  // The id of the process that has begun, and finished, its dump; so a forked child has neither.
  std::atomic<std::uint32_t> begun_in_{0};
  std::atomic<std::uint32_t> finished_in_{0};

  // A handler's stack is small, so all its working space is here.
  platform::TickScale scale_;
  std::uint32_t process_id_ = 0;
  Trace::Losses lost_;
  std::uint64_t left_out_ = 0;
  std::uint64_t threads_left_out_ = 0;
  bool cut_ = false;
  bool throttled_ = false;
  bool first_event_ = true;
  ShortText<600> reason_;
  DumpPath::Text file_name_;
  timeline::ThreadLogCopy copy_;
  timeline::PageBuffer open_async_;
  timeline::PageBuffer slices_;
  CrashJson json_;
};

}  // namespace dumps
RECFN_NAMESPACE_END
