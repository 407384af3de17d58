// Keeps what other fibers do out of the scopes of one that is set aside. Its time meanwhile counts
// as blocked.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace measures {

/// How many observers have a measure on.
inline std::atomic<std::uint32_t> meters_on{0};

/// The calling thread gives up the scopes of this Call::thread_index(), or takes them over. Call
/// these only while `meters_on` is not 0.
void set_aside(std::uint32_t index) noexcept;
void resume(std::uint32_t index) noexcept;

}  // namespace measures
RECFN_NAMESPACE_END
