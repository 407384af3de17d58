#include "platform/memory.hpp"

#include <sys/mman.h>

#include "base/errno_keeper.hpp"

#ifdef __ELF__
extern "C" __attribute__((weak, visibility("default"))) void __lsan_register_root_region(
    const void*, std::size_t);
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {

void* allocate_pages(std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
#ifdef MAP_NORESERVE
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
#else
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS;
#endif
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void show_to_leak_checker([[maybe_unused]] const void* pages,
                          [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef __ELF__
  const base::ErrnoKeeper keeper;
  if (&__lsan_register_root_region != nullptr) __lsan_register_root_region(pages, bytes);
#endif
}

void free_pages(void* pages, std::size_t bytes) noexcept {
  const base::ErrnoKeeper keeper;
  if (pages != nullptr) ::munmap(pages, bytes);
}

}  // namespace platform
RECFN_NAMESPACE_END
