// The places of a word's set bits, from 0. The word must not be 0.
#pragma once

#include <cstdint>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

RECFN_DETAIL_INLINE constexpr unsigned highest_bit(std::uint64_t word) noexcept {
#ifdef RECFN_DETAIL_GNU
  return static_cast<unsigned>(63 ^ __builtin_clzll(word));
#else
  unsigned place = 0;
  for (unsigned step = 32; step != 0; step /= 2) place += word >> place >> step != 0 ? step : 0;
  return place;
#endif
}

RECFN_DETAIL_INLINE constexpr unsigned lowest_bit(std::uint64_t word) noexcept {
#ifdef RECFN_DETAIL_GNU
  return static_cast<unsigned>(__builtin_ctzll(word));
#else
  return highest_bit(word & ~(word - 1));
#endif
}

RECFN_BASE_END
