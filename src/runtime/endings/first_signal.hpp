// The signal that has asked the process to end, and what a second one does.
#pragma once

#include "platform/posix/end_signals.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Call it once, in place of platform::replace_default_of_end_signals().
void listen_for_end_signals(platform::EndSignalFunction function) noexcept;

/// For that function. True for the first signal, after which the process dies in time_for_results
/// at the latest. A second one ends it at once.
bool is_first_signal(int signal) noexcept;
/// False if it only repeats the first.
bool is_second_signal(int signal) noexcept;
/// 0 until there is one.
int first_signal() noexcept;

}  // namespace runtime
RECFN_NAMESPACE_END
