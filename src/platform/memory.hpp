// Memory straight from the OS. A guard may run inside the host's allocator, or interrupt it, so
// nothing that a guard reaches may use the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Zeroed, page-aligned memory that costs nothing until it is touched, or null. Keeps errno.
void* allocate_pages(std::size_t bytes) noexcept;

/// `bytes` is what was asked for. Keeps errno.
void free_pages(void* pages, std::size_t bytes) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
