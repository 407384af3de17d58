// Windows has none of these signals, and FlightRecorder refuses to listen for them.
#include "platform/signals.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

bool is_ordinary_signal(int) noexcept { return false; }
bool asks_to_end(int) noexcept { return false; }
const char* signal_name(int) noexcept { return nullptr; }
SignalListener::~SignalListener() = default;
void ensure_signal_stack() noexcept {}

}  // namespace platform
RECFN_NAMESPACE_END
