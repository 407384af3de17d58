#include "python/greenlets.hpp"

#include <recfn/scope_stack.hpp>

#include <new>
#include <unordered_map>

#include "python/fast_api.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// What a greenlet has open while it is not running.
struct Suspended {
  ScopeStack scopes;
  Starts starts;
  std::uint64_t task_in_effect = 0;
  std::uint64_t thread = 0;

  void swap_with_thread() noexcept {
    scopes.swap_with_thread();
    swap_starts(starts);
    swap_task_in_effect(task_in_effect);
  }
  bool empty() const noexcept {
    return scopes.empty() && starts.counts.depth == 0 && task_in_effect == 0;
  }
};

struct GreenletThread {
  /// Differs between all threads that are followed; 0 for the others.
  std::uint64_t number;
  const void* current;
};
thread_local GreenletThread greenlet_thread;

// Never destroyed, since threads may switch until the process is gone.
std::unordered_map<const void*, Suspended>& suspended() {
  static auto& all = *new std::unordered_map<const void*, Suspended>;
  return all;
}

void switch_scopes(const void* origin, const void* target) {
  Suspended state;
  // A greenlet that went with its thread has left its address to this one.
  auto resumed = suspended().extract(target);
  if (resumed && resumed.mapped().thread == greenlet_thread.number) {
    state = std::move(resumed.mapped());
  }
  state.swap_with_thread();
  state.thread = greenlet_thread.number;
  greenlet_thread.current = target;
  if (!state.empty()) suspended()[origin] = std::move(state);
}

// greenlet calls this as (event, (origin, target)), in the target. `earlier` is the function that
// it called before, or None.
PyObject* trace_switch(PyObject* earlier, PyObject* const* arguments, Py_ssize_t count) {
  if (count == 2 && PyTuple_Check(arguments[1]) && PyTuple_Size(arguments[1]) == 2) {
    PyObject* origin = PyTuple_GetItem(arguments[1], 0);
    // A greenlet that has finished is false, and another may get its address.
    static const inquiry is_running = Py_TYPE(origin)->tp_as_number->nb_bool;
    if (is_running(origin) == 0) stop_all_starts();
    try {
      switch_scopes(origin, PyTuple_GetItem(arguments[1], 1));
    } catch (const std::bad_alloc&) {
      // Its scopes lose their ends, which is counted. An exception would remove this function.
    }
  }
  if (earlier == Py_None) Py_RETURN_NONE;
  return PyObject_Vectorcall(earlier, arguments, static_cast<std::size_t>(count), nullptr);
}

// Scopes that are open already were opened before greenlet was imported, so by the main greenlet.
bool leave_open_scopes_to_main(PyObject* module) {
  const Reference current(PyObject_CallMethod(module, "getcurrent", nullptr));
  Reference main(Py_XNewRef(current.get()));
  while (main) {
    Reference parent(PyObject_GetAttrString(main.get(), "parent"));
    if (parent.get() == Py_None) break;
    main = std::move(parent);
  }
  if (main && main.get() != current.get()) switch_scopes(main.get(), current.get());
  greenlet_thread.current = current.get();
  return static_cast<bool>(main);
}

RECFN_DETAIL_NOINLINE bool start_following(PyObject* module) try {
  // It may still be being imported, or be somebody else's module of that name.
  if (is_exiting() || PyObject_HasAttrString(module, "settrace") == 0) return true;
  static std::uint64_t threads_followed = 0;
  greenlet_thread.number = ++threads_followed;
  static PyMethodDef definition{"trace_switch", as_method(trace_switch), METH_FASTCALL, nullptr};
  const Reference earlier(PyObject_CallMethod(module, "gettrace", nullptr));
  const Reference function(earlier ? PyCFunction_New(&definition, earlier.get()) : nullptr);
  return function && Reference(PyObject_CallMethod(module, "settrace", "O", function.get())) &&
         leave_open_scopes_to_main(module);
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
  return false;
}

}  // namespace

bool follow_greenlets() {
  static PyObject* const modules = Py_NewRef(PyImport_GetModuleDict());
  static Py_ssize_t modules_seen = 0;
  static PyObject* module = nullptr;
  if (RECFN_DETAIL_LIKELY(module == nullptr)) {
    const Py_ssize_t count = PyDict_GET_SIZE(modules);
    if (RECFN_DETAIL_LIKELY(std::exchange(modules_seen, count) == count)) return true;
    module = Py_XNewRef(PyDict_GetItemString(modules, "greenlet"));
  }
  return module == nullptr || greenlet_thread.number != 0 || start_following(module);
}

const void* current_greenlet() noexcept { return greenlet_thread.current; }

}  // namespace python
RECFN_NAMESPACE_END
