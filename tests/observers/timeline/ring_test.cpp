#include "observers/timeline/ring.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace {

using recfn::timeline::Ring;
using recfn::timeline::Word;

// Each word holds its own position, so a torn copy cannot pass for a good one.
struct CountingRing {
  CountingRing() { ring.attach(memory.data(), memory.size()); }

  void write(std::size_t count) {
    for (std::uint64_t position = published.load(); count-- != 0; ++position) {
      if (position % Ring::block_words == 0) block = ring.claim(position);
      recfn::timeline::store_word(block[position % Ring::block_words], position);
      published.store(position + 1, std::memory_order_release);
    }
  }

  // The number of words that the reader may trust, or -1 if any of them is wrong.
  long read(std::uint64_t end) const {
    std::vector<Word> copy(memory.size());
    const std::uint64_t first = ring.copy(ring.oldest(end), end, copy.data());
    for (std::uint64_t position = first; position < end; ++position) {
      if (copy[position - ring.oldest(end)] != position) return -1;
    }
    return static_cast<long>(end - first);
  }

  std::vector<Word> memory = std::vector<Word>(4 * Ring::block_words);
  Ring ring;
  Word* block = nullptr;
  std::atomic<std::uint64_t> published{0};
};

TEST(Ring, AReaderLosesJustTheBlocksThatTheWriterHasClaimedSince) {
  CountingRing counting;
  counting.write(10);
  EXPECT_EQ(counting.read(10), 10);
  counting.write(8 * 1024 - 10);
  const std::uint64_t end = counting.published;
  for (const long expected : {4096, 3072, 2048, 1024, 0, 0}) {
    EXPECT_EQ(counting.read(end), expected);
    counting.write(1024);
  }
}

TEST(Ring, ACopyMadeWhileTheWriterRunsHoldsNoTornWord) {
  CountingRing counting;
  std::atomic<bool> done{false};
  std::thread writer([&] {
    while (!done) counting.write(1000);
  });
  for (int useful = 0; useful < 300 && !HasFailure();) {
    const long words = counting.read(counting.published.load(std::memory_order_acquire));
    EXPECT_GE(words, 0);
    useful += words > 0;
  }
  done = true;
  writer.join();
}

}  // namespace
