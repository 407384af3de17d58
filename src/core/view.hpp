// A thread's private copy of the observers that apply to it, with their countdowns. It has a fixed
// size, so catching up with the registry takes no lock and no allocation.
#pragma once

#include <recfn/detail/dispatch.hpp>

#include <cstdint>

#include "core/frame.hpp"
#include "core/record.hpp"
#include "core/sampler.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

struct Seat {
  Record* record = nullptr;
  std::uint64_t born = 0;
  std::uint32_t flags = 0;
  /// Calls to skip once the ticket's countdown has run out.
  std::uint64_t skip = 0;
  SkipDistribution next_skip{};
  std::uint64_t root_threshold = Threshold::always;
  SiteThreshold* site_table = nullptr;
  /// From the rates for calls and roots.
  double base_weight = 1;
  /// For the call that is being opened.
  double weight = 1;

  bool wants(Kind kind) const noexcept { return (flags & (1U << static_cast<int>(kind))) != 0; }
  bool keeps_tree(std::uint64_t tree) const noexcept {
    return Threshold::passes(root_threshold, tree);
  }
};

struct View {
  /// In which the seats were read; 0 if they must be read again.
  std::uint64_t epoch = 0;
  std::uint32_t size = 0;
  /// The flags of all seats together.
  std::uint32_t flags = 0;
  /// One bit for each seat: for each Kind those that take every call, and those that need a
  /// decision.
  std::uint64_t certain[4] = {};
  std::uint64_t uncertain = 0;
  /// Whether all seats sample by call, so that guards may skip calls by themselves.
  bool counts_down = false;
  /// The tree, skipped by every seat, for whose sake the ticket holds a long countdown; else 0.
  std::uint64_t parked_tree = 0;
  /// In order of registration.
  Seat seats[most_seats];

  Seat* begin() noexcept { return seats; }
  Seat* end() noexcept { return seats + size; }
};

/// Brings the seats up to date, and voids the ticket if they were not. The thread must be busy.
void update_view(ThreadWords& words, std::uint64_t epoch) noexcept;

/// Also draws every countdown afresh, and opens the quick path if one observer allows it.
void restart_view(ThreadWords& words, std::uint64_t epoch) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
