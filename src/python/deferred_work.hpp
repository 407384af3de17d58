// For a plain function that returns a coroutine, a generator, an async generator or a generator's
// context manager: its work is done after the call, when the result is run. _deferred.py wraps the
// result, so that a scope covers that run.
#pragma once

#include "python/scope.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {

bool can_defer_work(PyTypeObject* type) noexcept;

/// Takes over the reference to `result`, and gives what the caller is to get in its place: the
/// same, or a wrapper that runs it inside the context manager `scope`.
PyObject* follow_result(PyObject* scope, PyObject* result);

/// The same for an async scope that is open already. It ends when the result has run or is dropped,
/// or now if there is nothing to run. `result` may be null.
PyObject* follow_result(OpenScope scope, PyObject* result);

/// Call once, at import.
bool prepare_deferred_work();

}  // namespace python
RECFN_NAMESPACE_END
