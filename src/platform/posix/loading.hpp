// What the files of this folder, and those of linux/, set up as the library is loaded.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>

RECFN_NAMESPACE_BEGIN
namespace platform {

void note_first_stderr() noexcept;
void note_how_library_is_loaded() noexcept;
void prepare_own_threads() noexcept;

/// Call it as the library is loaded. False if that is not known.
bool is_main_thread() noexcept;
std::size_t stack_taken_by_tls() noexcept;
/// By pthread_exit(). Known only if that thread loaded the library.
bool main_thread_has_exited() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
