// Viewers need more order than a true recording has. A Timeline is a Trace laid out for them: on
// each thread, slices nest and no two of their edges share a time, and every arrow points forwards.
#pragma once

#include <recfn/trace.hpp>

#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {

struct Slice {
  std::int64_t begin = -1;
  std::int64_t end = -1;
};

/// Where an arrow touches a slice.
struct ArrowEnd {
  std::uint32_t scope;
  /// The index in Trace::flows.
  std::uint32_t flow;
  bool arrives;
};

struct ThreadLayout {
  /// In [1, 2^31), and no other thread's.
  std::uint32_t tid = 0;
  std::string name;
  /// By the scopes' indices.
  std::vector<Slice> slices;
  /// Which slices were lengthened to hold a child that outlasted them.
  std::vector<bool> stretched;
  /// In the order of their slices' begins.
  std::vector<ArrowEnd> arrow_ends;
  /// The scopes' indices by begin, or empty if they came in that order.
  std::vector<std::uint32_t> order;

  std::uint32_t scope_at(std::size_t position) const {
    return order.empty() ? static_cast<std::uint32_t>(position) : order[position];
  }
};

struct Timeline {
  explicit Timeline(const Trace& trace);

  /// In [1, 2^31).
  std::uint32_t pid = 0;
  std::string process_name;
  /// By `model::thread_slot`. The slot of the unknown thread is there only if an event needs it.
  std::vector<ThreadLayout> threads;
};

/// What a reader of the file should know first: why it was taken, and what is missing.
std::vector<std::string> notices(const Trace& trace);

const char* clock_name(Trace::Clock clock);

}  // namespace formats
RECFN_NAMESPACE_END
