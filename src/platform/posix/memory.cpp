#include "platform/memory.hpp"

#include <sys/mman.h>

#include "base/errno_keeper.hpp"

extern "C" __attribute__((weak, visibility("default"))) void __lsan_register_root_region(
    const void*, std::size_t);

RECFN_NAMESPACE_BEGIN
namespace platform {

void* allocate_pages(std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void show_to_leak_checker(const void* pages, std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
  if (&__lsan_register_root_region != nullptr) __lsan_register_root_region(pages, bytes);
}

void free_pages(void* pages, std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
  if (pages != nullptr) ::munmap(pages, bytes);
}

}  // namespace platform
RECFN_NAMESPACE_END
