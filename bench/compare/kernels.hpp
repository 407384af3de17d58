// Five small pieces of work, each limited by another part of the CPU.
#pragma once

#include <cstdint>
#include <vector>

namespace kernels {

using Numbers = std::vector<std::uint32_t>;

/// How often one iteration of a benchmark calls its kernel: 100 in the old build. It is data, so
/// that a slower build has the same code.
extern const int calls;

std::uint64_t hash(const Numbers& numbers);
std::uint64_t sum(const Numbers& numbers);
std::uint64_t search(const Numbers& numbers);
std::uint64_t digits(const Numbers& numbers);
std::uint64_t allocate(const Numbers& numbers);

}  // namespace kernels
