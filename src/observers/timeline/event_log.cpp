#include "observers/timeline/event_log.hpp"

#include <new>
#include <utility>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {
namespace {

constexpr std::size_t overdraft_bytes = std::size_t{32} << 10;

}  // namespace

bool EventLog::advance(std::size_t words) noexcept {
  if (full_) return false;
  if (const std::size_t rest = block_end_ - position_; rest != 0) {
    store_word(*next(), rich_head(EventType::padding, rest));
    publish(rest);
  }
  if (ring_bytes_ != 0) {
    if (Word* block = next_ring_block()) enter(block, Ring::block_words);
  } else if (Word* block = next_chunk(words)) {
    enter(block, last_chunk_->capacity());
  }
  full_ = position_ == block_end_;
  return !full_;
}

void EventLog::enter(Word* block, std::size_t words) noexcept {
  base_ = reinterpret_cast<std::uintptr_t>(block) - position_ * sizeof(Word);
  block_end_ = position_ + words;
}

Word* EventLog::next_ring_block() noexcept {
  if (ring_.words() == nullptr) {
    if (!budget_->take(ring_bytes_)) return nullptr;
    auto* words = static_cast<Word*>(platform::allocate_pages(ring_bytes_));
    if (words == nullptr) {
      budget_->give_back(ring_bytes_);
      return nullptr;
    }
    ring_.attach(words, ring_bytes_ / sizeof(Word));
  }
  return ring_.claim(position_);
}

// Chunks double, so that a quiet thread holds little. None takes much of the budget, so that what
// one thread leaves unused does not starve the others.
Word* EventLog::next_chunk(std::size_t words) noexcept {
  const std::size_t needed = words * sizeof(Word) + sizeof(Chunk);
  std::size_t bytes = last_chunk_ == nullptr ? Chunk::min_bytes : 2 * last_chunk_->bytes;
  while (bytes > Chunk::max_bytes || (bytes > Chunk::min_bytes && bytes > budget_->limit() / 32)) {
    bytes /= 2;
  }
  while (bytes < needed) bytes *= 2;
  for (; bytes >= std::max(needed, Chunk::min_bytes); bytes /= 2) {
    if (!budget_->take(bytes)) continue;
    if (Chunk* chunk = allocate_chunk(bytes)) return link(chunk);
    budget_->give_back(bytes);
  }
  return nullptr;
}

Word* EventLog::link(Chunk* chunk) noexcept {
  (last_chunk_ == nullptr ? first_chunk_ : last_chunk_->next) = chunk;
  last_chunk_ = chunk;
  return chunk->words();
}

Word* EventLog::reserve_overdraft(std::size_t words, std::size_t spare) noexcept {
  if (ring_bytes_ != 0) return nullptr;
  if (overdraft_ == nullptr) {
    void* memory = platform::allocate_pages(overdraft_bytes);
    if (memory == nullptr) return nullptr;
    overdraft_ = new (memory) Chunk{nullptr, overdraft_bytes};
    // The block stays empty in the eyes of try_append_short and has_room.
    enter(link(overdraft_), 0);
    overdraft_end_ = position_ + overdraft_->capacity();
  }
  return overdraft_end_ - position_ >= words + spare ? next() : nullptr;
}

bool EventLog::view(std::uint64_t end, std::uint64_t most_words, LogView& out) const noexcept {
  out.chunks = nullptr;
  out.ring.truncate(0);
  out.first = out.end = 0;
  // The writer may be setting up its first block.
  if (end == 0) return true;
  if (ring_bytes_ == 0) {
    out.chunks = first_chunk_;
  } else {
    const std::uint64_t wanted = end - std::min(end, most_words);
    out.ring_origin = std::max(ring_.oldest(end), wanted / Ring::block_words * Ring::block_words);
    Word* copy = out.ring.extend(end - out.ring_origin);
    if (copy == nullptr) return false;
    out.first = ring_.copy(out.ring_origin, end, copy);
  }
  out.end = end;
  return true;
}

void EventLog::clear() noexcept {
  while (first_chunk_ != nullptr) {
    Chunk* chunk = std::exchange(first_chunk_, first_chunk_->next);
    if (chunk == overdraft_) {
      platform::free_pages(chunk, chunk->bytes);
    } else {
      budget_->give_back(chunk->bytes);
      free_chunk(chunk);
    }
  }
  if (ring_.words() != nullptr) {
    budget_->give_back(ring_bytes_);
    platform::free_pages(ring_.words(), ring_bytes_);
    ring_.attach(nullptr, 0);
  }
  last_chunk_ = overdraft_ = nullptr;
  position_ = short_records_end_ = block_end_ = 0;
  full_ = false;
}

}  // namespace timeline
RECFN_NAMESPACE_END
