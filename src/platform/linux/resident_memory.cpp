#include "platform/resident_memory.hpp"

#include <sys/mman.h>

#include <cstdint>

#include "base/errno_keeper.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
// MADV_POPULATE_WRITE, which older headers lack. Kernels before 5.14 refuse it, and fault later.
constexpr int populate_for_writing = 23;

}  // namespace

void* allocate_resident_pages(std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
  void* pages = allocate_pages(bytes);
  if (pages != nullptr) ::madvise(pages, bytes, populate_for_writing);
  return pages;
}

void prefer_huge_pages(void* block, std::size_t bytes) noexcept {
  if (bytes < 2 * huge_page_bytes) return;
  const base::ErrnoKeeper keeper;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(block) % huge_page_bytes;
  const std::size_t inner = (bytes - lead) / huge_page_bytes * huge_page_bytes;
  ::madvise(static_cast<char*>(block) + lead, inner, MADV_HUGEPAGE);
}

}  // namespace platform
RECFN_NAMESPACE_END
