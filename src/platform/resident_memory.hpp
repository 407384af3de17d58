// Memory that is about to be filled from end to end. One fault for each page would cost more than
// the filling, above all in a virtual machine.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// As allocate_pages, but backed in one step. Not by huge pages: a hypervisor takes free ones back,
/// and the kernel may stall the caller to make one. Freed by free_pages.
void* allocate_resident_pages(std::size_t bytes) noexcept;

/// For a block of the heap; does nothing to a small one. Keeps errno.
void prefer_huge_pages(void* block, std::size_t bytes) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
