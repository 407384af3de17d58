// The memory of one Statistics: pieces that any thread may take, with no lock and off the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

RECFN_NAMESPACE_BEGIN
namespace stats {

/// Optional things leave the last quarter of the memory to essential ones, so that a flood of
/// dynamic names or paths cannot crowd out the rows of constant names.
enum class Need : std::uint8_t { essential, optional };

/// Maps its pages as they are needed, and takes no piece back until it is destroyed.
class Arena {
 public:
  /// A pointer may go back this far from a piece, and still lie in the same mapping.
  static constexpr std::size_t room_before_piece = 1024;

  explicit Arena(std::size_t limit) noexcept : limit_(limit) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Zeroed; null at the limit or without memory. Pieces share no cache line.
  void* allocate(std::size_t bytes, Need need) noexcept;

  template <class T>
  T* make(Need need) noexcept {
    void* memory = allocate(sizeof(T), need);
    return memory != nullptr ? ::new (memory) T : nullptr;
  }

 private:
  struct Mapping;

  std::size_t limit_;
  std::atomic<std::size_t> used_{0};
  std::atomic<Mapping*> newest_{nullptr};
};

}  // namespace stats
RECFN_NAMESPACE_END
