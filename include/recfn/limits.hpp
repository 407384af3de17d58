// The fixed sizes that let a guard run without allocating. docs/guards.md says what happens at
// each.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>

RECFN_NAMESPACE_BEGIN
namespace limits {

inline constexpr std::size_t global_observers = 32;
/// For each thread: its own, and again as many carried in by a context.
inline constexpr std::size_t thread_observers = 16;
/// A start callback's result up to this size, and aligned to 16 at most, stays off the heap.
inline constexpr std::size_t state_bytes = 48;
inline constexpr std::size_t dynamic_name_bytes = 255;
inline constexpr std::size_t thread_name_bytes = 63;
inline constexpr std::size_t inputs = 16;
inline constexpr std::size_t outputs = 16;
/// Keys, strings and lists of one call's outputs, together.
inline constexpr std::size_t output_bytes = 2048;
/// Call::site_id() is below this.
inline constexpr std::size_t sites = std::size_t{1} << 17;
/// Observed threads alive at once; Call::thread_index() is below this.
inline constexpr std::size_t threads = std::size_t{1} << 16;
/// Observed scopes open on one thread; Call::slot() and Call::depth() are below this.
inline constexpr std::size_t depth = 65'535;
/// Observed async scopes that one thread has begun and that have not ended.
inline constexpr std::size_t async_scopes = 1'048'575;

}  // namespace limits
RECFN_NAMESPACE_END
