// start and stop, instants, counters and is_active: the calls that need no object.
#include <recfn/uncounted_allocations.hpp>

#include <new>
#include <vector>

#include "python/fast_api.hpp"
#include "python/greenlets.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// Apart, since a thread-local with a destructor is slower to reach.
thread_local Starts::Counts start_counts;

struct StartedScopes {
  ~StartedScopes() { stop_all_starts(); }
  std::vector<Starts::Observed> list;
};
thread_local StartedScopes started_scopes;

RECFN_DETAIL_NOINLINE bool remember(OpenScope scope) try {
  const UncountedAllocations not_counted;
  started_scopes.list.push_back({scope, start_counts.innermost_observed});
  start_counts.innermost_observed = start_counts.depth + 1;
  return true;
} catch (const std::bad_alloc&) {
  close_scope(scope);
  PyErr_NoMemory();
  return false;
}

PyObject* start(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  Label label;
  OpenScope scope;
  if (!FastCall{"start", arguments, count, keywords}.read(label) || !follow_greenlets() ||
      !open_scope(label, Extent::call, scope) || (scope && !remember(scope))) {
    return nullptr;
  }
  ++start_counts.depth;
  Py_RETURN_NONE;
}

// The interpreter has a shortcut for METH_FASTCALL functions, and none for METH_NOARGS.
bool takes_nothing(const char* function, Py_ssize_t count) {
  if (count != 0) PyErr_Format(PyExc_TypeError, "%s() takes no arguments", function);
  return count == 0;
}

PyObject* stop(PyObject*, PyObject* const*, Py_ssize_t count) {
  if (!takes_nothing("stop", count)) return nullptr;
  Starts::Counts& counts = start_counts;
  if (counts.depth == 0) {
    PyErr_SetString(PyExc_RuntimeError, "recfn.stop() has no matching start() on this thread");
    return nullptr;
  }
  if (counts.depth-- == counts.innermost_observed) {
    std::vector<Starts::Observed>& list = started_scopes.list;
    const Starts::Observed started = list.back();
    list.pop_back();
    counts.innermost_observed = started.outer_observed;
    close_scope(started.scope);
  }
  Py_RETURN_NONE;
}

PyObject* instant(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  Label label;
  if (!FastCall{"instant", arguments, count, keywords}.read(label)) return nullptr;
  if (anything_observes() && !emit_instant(label)) return nullptr;
  Py_RETURN_NONE;
}

PyObject* counter(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const FastCall given{"counter", arguments, count, keywords};
  PyObject* values[3] = {};
  if (!given.unpack({"name", "value", "category"}, values)) return nullptr;
  Label label{values[0], values[2], nullptr, nullptr};
  if (!given.check(label)) return nullptr;
  if (values[1] == nullptr || !PyNumber_Check(values[1])) {
    PyErr_SetString(PyExc_TypeError, "counter(): the value must be a number");
    return nullptr;
  }
  if (!anything_observes()) Py_RETURN_NONE;
  const double value = PyFloat_AsDouble(values[1]);
  if (PyErr_Occurred() != nullptr || !emit_counter(label, value)) return nullptr;
  Py_RETURN_NONE;
}

PyObject* is_observed(PyObject*, PyObject* const*, Py_ssize_t count) {
  if (!takes_nothing("is_active", count)) return nullptr;
  return Py_NewRef(recfn::is_active() ? Py_True : Py_False);
}

PyMethodDef marker_functions[] = {
    {"start", as_method(start), METH_FASTCALL | METH_KEYWORDS,
     "start(name, args=None, *, category=None)\n--\n\n"
     "Opens a scope that the matching stop() on this thread ends. Do not await in between."},
    {"stop", as_method(stop), METH_FASTCALL,
     "stop()\n--\n\n"
     "Ends this thread's latest start(), and no other scope. RuntimeError if there is none."},
    {"instant", as_method(instant), METH_FASTCALL | METH_KEYWORDS,
     "instant(name, args=None, *, category=None)\n--\n\nMarks a point in time."},
    {"counter", as_method(counter), METH_FASTCALL | METH_KEYWORDS,
     "counter(name, value, *, category=None)\n--\n\nRecords a number's current value."},
    {"is_active", as_method(is_observed), METH_FASTCALL,
     "is_active()\n--\n\nWhether any observer, of any thread or language, is enabled."},
    {}};

}  // namespace

void swap_starts(Starts& other) noexcept {
  std::swap(start_counts, other.counts);
  started_scopes.list.swap(other.observed);
}

void stop_all_starts() {
  start_counts = {};
  for (std::vector<Starts::Observed>& list = started_scopes.list; !list.empty();) {
    const OpenScope scope = list.back().scope;
    list.pop_back();
    close_scope(scope);
  }
}

bool add_markers(PyObject* module) { return PyModule_AddFunctions(module, marker_functions) == 0; }

}  // namespace python
RECFN_NAMESPACE_END
