// Gives each greenlet its own open scopes, once the program has imported that package. Everything
// here needs the GIL.
#pragma once

#include "python/interpreter.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "python/scope.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {

/// Call before opening a scope. False with an exception set.
bool follow_greenlets();

/// Tells greenlets of one thread apart; null until the thread's are followed.
const void* current_greenlet() noexcept;

/// The calls of start() that have not had their stop(). Every start counts, so that a stop finds
/// its own even if observers came or went in between. Only the observed ones are stored.
struct Starts {
  struct Counts {
    std::size_t depth;
    std::size_t innermost_observed;
  };
  struct Observed {
    OpenScope scope;
    std::size_t outer_observed;
  };

  Counts counts{};
  std::vector<Observed> observed{};
};

/// These exchange the calling thread's with those given.
void swap_starts(Starts& other) noexcept;
void swap_task_in_effect(std::uint64_t& other) noexcept;

/// Ends the scopes of the calling thread's starts.
void stop_all_starts();

}  // namespace python
RECFN_NAMESPACE_END
