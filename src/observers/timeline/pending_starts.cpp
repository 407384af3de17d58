#include "observers/timeline/pending_starts.hpp"

#include <new>
#include <utility>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {
namespace {

constexpr std::size_t slab_bytes = std::size_t{32} << 10;
// Outside the budget, so that open scopes keep their names when the logs have used it all.
constexpr std::size_t slabs_for_free = 4;

}  // namespace

struct alignas(64) PendingStartPool::Slab {
  Slab* next = nullptr;
  std::uint32_t size_class = 0;
  // Its release store pairs with for_each_pending, as does that of slabs_.
  std::atomic<std::size_t> count{0};

  void* place(std::size_t index) noexcept {
    return reinterpret_cast<char*>(this + 1) + index * bytes_in_class[size_class];
  }
  bool full() const noexcept {
    return count.load(std::memory_order_relaxed) ==
           (slab_bytes - sizeof(Slab)) / bytes_in_class[size_class];
  }
};

PendingStartPool::~PendingStartPool() {
  for (Slab* slab = slabs_.load(std::memory_order_relaxed); slab != nullptr;) {
    platform::free_pages(std::exchange(slab, slab->next), slab_bytes);
  }
}

bool PendingStartPool::refill(std::uint32_t size_class) noexcept {
  // Pairs with give_back_from_afar.
  for (PendingStart* pending = returned_.exchange(nullptr, std::memory_order_acquire);
       pending != nullptr;) {
    give_back(std::exchange(pending, pending->next_free));
  }
  if (free_[size_class] != nullptr) return true;

  Slab*& slab = newest_[size_class];
  if (slab == nullptr || slab->full()) {
    const std::size_t charge = slab_count_ < slabs_for_free ? 0 : slab_bytes;
    if (!budget_->take(charge)) return false;
    void* memory = platform::allocate_pages(slab_bytes);
    if (memory == nullptr) {
      budget_->give_back(charge);
      return false;
    }
    slab = new (memory) Slab{slabs_.load(std::memory_order_relaxed), size_class};
    slabs_.store(slab, std::memory_order_release);
    ++slab_count_;
  }
  const std::size_t index = slab->count.load(std::memory_order_relaxed);
  free_[size_class] = new (slab->place(index)) PendingStart{0, nullptr, this, size_class};
  slab->count.store(index + 1, std::memory_order_release);
  return true;
}

void PendingStartPool::give_back_from_afar(PendingStart* pending) noexcept {
  pending->close();
  std::atomic<PendingStart*>& returned = pending->pool->returned_;
  pending->next_free = returned.load(std::memory_order_relaxed);
  while (!returned.compare_exchange_weak(pending->next_free, pending, std::memory_order_release,
                                         std::memory_order_relaxed)) {
  }
}

template <class Visit>
void PendingStartPool::for_each_pending(Visit visit) const noexcept {
  for (Slab* slab = slabs_.load(std::memory_order_acquire); slab != nullptr; slab = slab->next) {
    const std::size_t count = slab->count.load(std::memory_order_acquire);
    for (std::size_t i = 0; i < count; ++i) visit(*static_cast<PendingStart*>(slab->place(i)));
  }
}

bool PendingStartPool::copy_open(EventType type, PageBuffer& out) const noexcept {
  bool whole = true;
  for_each_pending([&](PendingStart& pending) {
    const Word version = load_word(pending.version);
    if (version % 2 == 0) return;
    const Word head = load_word(pending.words()[0]);
    const std::size_t words = record_words(head);
    if (head != rich_head(type, words)) return;
    const std::size_t before = out.size();
    Word* copy = out.extend(words);
    whole = whole && copy != nullptr;
    if (copy == nullptr) return;
    for (std::size_t i = 0; i < words; ++i) copy[i] = load_word(pending.words()[i]);
    if (load_word(pending.version) != version) out.truncate(before);
  });
  return whole;
}

void PendingStartPool::close_all(EventType type) noexcept {
  for_each_pending([&](PendingStart& pending) {
    if (!pending.is_open()) return;
    const Word head = load_word(pending.words()[0]);
    if (head == rich_head(type, record_words(head))) pending.close();
  });
}

}  // namespace timeline
RECFN_NAMESPACE_END
