#include "kernels.hpp"

#include <algorithm>
#include <cstddef>
#include <list>

// Stands for code that a commit adds before the kernels, and that they never run.
asm(".pushsection .text\n.skip " PADDING "\n.popsection");

namespace kernels {

const int calls = CALLS;

std::uint64_t hash(const Numbers& numbers) {
  std::uint64_t state = 1;
  for (const std::uint32_t number : numbers) state = (state ^ number) * 0x100000001B3;
  return state;
}

std::uint64_t sum(const Numbers& numbers) {
  std::uint64_t total = 0;
  for (const std::uint32_t number : numbers) total += number % 2 == 0 ? number : 1;
  return total;
}

std::uint64_t search(const Numbers& numbers) {
  std::uint64_t found = 0;
  for (std::size_t i = 0; i < numbers.size(); i += 8)
    found += std::binary_search(numbers.begin(), numbers.end(), numbers[i] + i % 3) ? 1U : 0U;
  return found;
}

std::uint64_t digits(const Numbers& numbers) {
  std::uint64_t count = 0;
  for (std::uint32_t number : numbers) {
    for (; number != 0; number /= 16) ++count;
  }
  return count;
}

std::uint64_t allocate(const Numbers& numbers) {
  std::list<std::uint32_t> list;
  for (std::size_t i = 0; i < numbers.size(); i += 16) list.push_back(numbers[i]);
  std::uint64_t total = 0;
  for (const std::uint32_t number : list) total += number;
  return total;
}

}  // namespace kernels
