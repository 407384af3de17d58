#include "observers/notes.hpp"

#include <new>
#include <utility>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace recording {
namespace {

constexpr std::size_t note_bytes[] = {128, 384, 1152, 4096};
constexpr std::size_t slab_bytes = std::size_t{32} << 10;
// Outside the budget, so that open scopes keep their names when the logs have used it all.
constexpr std::size_t slabs_for_free = 4;

constexpr std::size_t note_capacity(std::size_t size_class) noexcept {
  return (note_bytes[size_class] - sizeof(Note)) / sizeof(Word);
}
static_assert(note_capacity(3) >= max_start_words);

}  // namespace

struct alignas(64) NotePool::Slab {
  Slab* next = nullptr;
  std::uint32_t size_class = 0;
  // Its release store pairs with for_each_note, as does that of slabs_.
  std::atomic<std::size_t> count{0};

  void* place(std::size_t index) noexcept {
    return reinterpret_cast<char*>(this + 1) + index * note_bytes[size_class];
  }
  bool full() const noexcept {
    return count.load(std::memory_order_relaxed) ==
           (slab_bytes - sizeof(Slab)) / note_bytes[size_class];
  }
};

NotePool::~NotePool() {
  for (Slab* slab = slabs_.load(std::memory_order_relaxed); slab != nullptr;) {
    platform::free_pages(std::exchange(slab, slab->next), slab_bytes);
  }
}

Note* NotePool::take(std::size_t words) noexcept {
  std::uint32_t size_class = 0;
  while (note_capacity(size_class) < words) ++size_class;
  if (free_[size_class] == nullptr) {
    // Pairs with give_back_from_afar.
    for (Note* note = returned_.exchange(nullptr, std::memory_order_acquire); note != nullptr;) {
      give_back(std::exchange(note, note->next_free));
    }
  }
  Note* note = free_[size_class];
  if (note == nullptr) return carve(size_class);
  free_[size_class] = note->next_free;
  return note;
}

Note* NotePool::carve(std::uint32_t size_class) noexcept {
  Slab*& slab = newest_[size_class];
  if (slab == nullptr || slab->full()) {
    const std::size_t charge = slab_count_ < slabs_for_free ? 0 : slab_bytes;
    if (!budget_->take(charge)) return nullptr;
    void* memory = platform::allocate_pages(slab_bytes);
    if (memory == nullptr) {
      budget_->give_back(charge);
      return nullptr;
    }
    slab = new (memory) Slab{slabs_.load(std::memory_order_relaxed), size_class};
    slabs_.store(slab, std::memory_order_release);
    ++slab_count_;
  }
  const std::size_t index = slab->count.load(std::memory_order_relaxed);
  Note* note = new (slab->place(index)) Note{0, nullptr, this, size_class};
  slab->count.store(index + 1, std::memory_order_release);
  return note;
}

void NotePool::give_back(Note* note) noexcept {
  if (note->pool != this) return give_back_from_afar(note);
  note->close();
  note->next_free = std::exchange(free_[note->size_class], note);
}

void NotePool::give_back_from_afar(Note* note) noexcept {
  note->close();
  std::atomic<Note*>& returned = note->pool->returned_;
  note->next_free = returned.load(std::memory_order_relaxed);
  while (!returned.compare_exchange_weak(note->next_free, note, std::memory_order_release,
                                         std::memory_order_relaxed)) {
  }
}

template <class Visit>
void NotePool::for_each_note(Visit visit) const noexcept {
  for (Slab* slab = slabs_.load(std::memory_order_acquire); slab != nullptr; slab = slab->next) {
    const std::size_t count = slab->count.load(std::memory_order_acquire);
    for (std::size_t i = 0; i < count; ++i) visit(*static_cast<Note*>(slab->place(i)));
  }
}

bool NotePool::copy_open(EventType type, PageBuffer& out) const noexcept {
  bool whole = true;
  for_each_note([&](Note& note) {
    const Word version = load_word(note.version);
    if (version % 2 == 0) return;
    const Word head = load_word(note.words()[0]);
    const std::size_t words = record_words(head);
    if (head != rich_head(type, words)) return;
    const std::size_t before = out.size();
    Word* copy = out.extend(words);
    whole = whole && copy != nullptr;
    if (copy == nullptr) return;
    for (std::size_t i = 0; i < words; ++i) copy[i] = load_word(note.words()[i]);
    if (load_word(note.version) != version) out.truncate(before);
  });
  return whole;
}

void NotePool::close_all(EventType type) noexcept {
  for_each_note([&](Note& note) {
    if (!note.is_open()) return;
    const Word head = load_word(note.words()[0]);
    if (head == rich_head(type, record_words(head))) note.close();
  });
}

}  // namespace recording
RECFN_NAMESPACE_END
