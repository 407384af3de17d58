// Tells whether the `with` block that is being entered can be suspended by an await or a yield.
// Such a block interleaves with other code on its thread, so it must not be on the thread's stack
// of scopes. _suspension.py reads the bytecode; this side remembers its answers.
#pragma once

#include "python/interpreter.hpp"

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace python {

enum class Suspension : std::uint8_t {
  never,
  in_task,       ///< By an await. What the task runs meanwhile is inside the block.
  in_generator,  ///< By a yield, to code that is not inside the block.
  error,         ///< An exception is set.
};

Suspension suspension_of_caller();

/// Identifies the calling frame if it is a generator's or a coroutine's, and else gives null. False
/// with an exception set.
bool find_resumable_caller(const void*& frame);

}  // namespace python
RECFN_NAMESPACE_END
