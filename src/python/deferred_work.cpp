#include "python/deferred_work.hpp"

#include "python/fast_api.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// A context manager whose scope began before it is entered.
struct OpenCallObject {
  PyObject base;
  OpenScope scope;
};

PyTypeObject* open_call_type = nullptr;

PyObject* enter_call(PyObject* object, PyObject*) {
  return enter_deferred_scope(as<OpenCallObject>(object).scope) ? Py_NewRef(Py_None) : nullptr;
}

PyObject* leave_call(PyObject* object, PyObject* exception) {
  if (PyTuple_Size(exception) > 0)
    mark_if_raised(as<OpenCallObject>(object).scope, PyTuple_GetItem(exception, 0));
  close_scope(std::exchange(as<OpenCallObject>(object).scope, {}));
  Py_RETURN_NONE;
}

void destroy_call(PyObject* object) {
  close_scope(as<OpenCallObject>(object).scope);
  PyObject_Free(object);
  Py_DECREF(open_call_type);
}

bool is_generator_expression(PyObject* object) {
  if (!PyGen_CheckExact(object) && !PyAsyncGen_CheckExact(object)) return false;
  static PyObject* const attribute = PyUnicode_InternFromString("__name__");
  const Reference name(PyObject_GetAttr(object, attribute));
  if (!name) PyErr_Clear();
  return name && PyUnicode_CompareWithASCIIString(name.get(), "<genexpr>") == 0;
}

// Whoever else holds the object could run it, or compare it with its wrapper. A generator
// expression is a function's data rather than its work.
bool can_be_wrapped(PyObject* result) {
  return result != nullptr && can_defer_work(Py_TYPE(result)) && Py_REFCNT(result) == 1 &&
         !is_generator_expression(result) && !is_exiting();
}

}  // namespace

bool can_defer_work(PyTypeObject* type) noexcept {
  return type == &PyCoro_Type || type == &PyGen_Type || type == &PyAsyncGen_Type ||
         PyType_IsSubtype(type, reinterpret_cast<PyTypeObject*>(hooks.generator_manager)) != 0;
}

PyObject* follow_result(PyObject* scope, PyObject* result) {
  if (!can_be_wrapped(result)) return result;
  const Reference held(result);
  return call(hooks.follow, scope, result);
}

PyObject* follow_result(OpenScope scope, PyObject* result) {
  if (!scope || !can_be_wrapped(result)) {
    if (result == nullptr) mark_if_raised(scope, PyErr_Occurred());
    close_scope(scope);
    return result;
  }
  const Reference held(result);
  const Reference open_call(PyType_GenericAlloc(open_call_type, 0));
  if (!open_call) {
    close_scope(scope);
    return nullptr;
  }
  as<OpenCallObject>(open_call.get()).scope = scope;
  return call(hooks.follow, open_call.get(), result);
}

bool prepare_deferred_work() {
  static PyMethodDef methods[] = {{"__enter__", enter_call, METH_NOARGS, nullptr},
                                  {"__exit__", leave_call, METH_VARARGS, nullptr},
                                  {}};
  PyType_Slot slots[] = {{Py_tp_dealloc, as_slot(destroy_call)}, {Py_tp_methods, methods}, {}};
  open_call_type = new_type("recfn._core.open_call", sizeof(OpenCallObject),
                            Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE, slots);
  return open_call_type != nullptr;
}

}  // namespace python
RECFN_NAMESPACE_END
