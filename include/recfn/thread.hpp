// Thread names, and the events that observers with per-thread data need to hear of.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN

/// Names the calling thread in traces, in place of its OS name, which holds only 15 bytes. The name
/// is cut to limits::thread_name_bytes; an empty one undoes this.
RECFN_API void set_thread_name(std::string_view name) noexcept;

/// The name given to set_thread_name on this thread, else its OS name. The view lasts until the
/// thread calls either function again.
RECFN_API std::string_view thread_name() noexcept;

/// What Call::thread_index() is on the calling thread, or UINT32_MAX if it has none yet.
/// Async-signal-safe.
RECFN_API std::uint32_t current_thread_index() noexcept;

/// Delivered to Observer::on_thread_event, on the thread that it concerns.
struct ThreadEvent {
  enum class Type : std::uint8_t {
    renamed,           ///< By set_thread_name.
    exiting,           ///< Only from threads that have met an observer or a context.
    context_captured,  ///< By Context::current(), inside the scopes that are open now.
    context_entered,
    context_left,
  };

  Type type = Type::renamed;
  std::uint32_t thread_id = 0;
  std::uint32_t thread_index = 0;
  /// Links the capture of a context to its uses; 0 for other events.
  std::uint64_t context_id = 0;
  /// Whether the name in effect was given to set_thread_name.
  bool named = false;
};

RECFN_NAMESPACE_END
