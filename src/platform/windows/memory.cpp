#include "platform/memory.hpp"

#include "base/errno_keeper.hpp"
#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

void* allocate_pages(std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
  return ::VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void show_to_leak_checker(const void*, std::size_t) noexcept {}

void free_pages(void* pages, std::size_t) noexcept {
  const base::ErrnoKeeper keeper;
  if (pages != nullptr) ::VirtualFree(pages, 0, MEM_RELEASE);
}

}  // namespace platform
RECFN_NAMESPACE_END
