// For the allocation hook, which must export some symbols only in some processes.
#pragma once

namespace recfn_hook {

/// Makes the loader pass over those of this library's symbols that `is_chosen` from now on. It
/// leaves them all if a module that was linked with this library calls one, or if the system
/// refuses. It keeps errno, and does not use the heap.
void withdraw_symbols(bool (*is_chosen)(const char* name));

}  // namespace recfn_hook
