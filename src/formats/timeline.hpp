// Viewers need more order than a true recording has. A Timeline is a Trace laid out for them: on
// each thread, slices nest and no two of their edges share a time, and every arrow points forwards.
#pragma once

#include <recfn/trace.hpp>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

struct Slice {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// Lengthened to hold a child that outlasted it.
  bool stretched = false;
};

/// Where an arrow touches a slice.
struct ArrowEnd {
  std::uint32_t scope;
  /// The index in Trace::flows.
  std::uint32_t flow;
  bool arrives;
};

struct ThreadLayout {
  static constexpr std::size_t page_size = 64;

  /// In [1, 2^31), and no other thread's.
  std::uint32_t tid = 0;
  std::string name;
  /// An index of Timeline::processes.
  std::uint32_t process = 0;
  /// The Trace's own, which must outlive this.
  const Trace::Scope* scopes = nullptr;
  std::size_t size = 0;
  /// How far each slice's edges lie after its scope's, in pages by the scopes' indices. On a fine
  /// clock next to nothing moves, so most pages are never made.
  std::vector<std::unique_ptr<std::array<Slice, page_size>>> shifts;
  /// In the order of their slices' begins.
  std::vector<ArrowEnd> arrow_ends;
  /// The scopes' indices by begin, or empty if they came in that order.
  std::vector<std::uint32_t> order;

  std::uint32_t scope_at(std::size_t position) const {
    return order.empty() ? static_cast<std::uint32_t>(position) : order[position];
  }

  Slice slice(std::uint32_t scope) const {
    const std::int64_t begin = model::checked_time(scopes[scope].begin);
    const std::int64_t end = begin + model::checked_time(scopes[scope].duration);
    const auto& page = shifts[scope / page_size];
    if (RECFN_DETAIL_LIKELY(page == nullptr)) return {begin, end, false};
    const Slice& shift = (*page)[scope % page_size];
    return {begin + shift.begin, end + shift.end, shift.stretched};
  }
};

struct ProcessLayout {
  /// In [1, 2^31), and no other process's.
  std::uint32_t pid = 0;
  std::string name;
};

struct Timeline {
  explicit Timeline(const Trace& trace);

  /// The index of the process that a thread, known or not, belongs to.
  std::uint32_t process_of(std::uint32_t thread) const {
    return thread < threads.size() ? threads[thread].process : 0;
  }

  /// The high half of every id in a file. It differs between runs even where their pids do not, as
  /// in containers, so that joined files keep them apart. In [1, 2^31).
  std::uint32_t run = 0;
  /// At least one.
  std::vector<ProcessLayout> processes;
  /// By `model::site_slot`.
  std::vector<std::string> site_names;
  /// By `model::thread_slot`. The slot of the unknown thread is there only if an event needs it.
  std::vector<ThreadLayout> threads;
};

/// What a reader of the file should know first: why it was taken, and what is missing.
std::vector<std::string> notices(const Trace& trace);

const char* clock_name(Trace::Clock clock);

}  // namespace formats
RECFN_NAMESPACE_END
