// Memory straight from the OS. A guard may run inside the host's allocator, or interrupt it, so
// nothing that a guard reaches may use the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Zeroed, page-aligned memory that costs nothing until it is touched, or null. Keeps errno.
void* allocate_pages(std::size_t bytes) noexcept;

/// For pages that are never freed, and may hold the only pointer to a block of the heap. Otherwise
/// LeakSanitizer, if the host uses it, would report that block and change the exit code.
void show_to_leak_checker(const void* pages, std::size_t bytes) noexcept;

/// `bytes` is what was asked for. Keeps errno.
void free_pages(void* pages, std::size_t bytes) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
