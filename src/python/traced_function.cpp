// What the decorator makes of a plain function. It passes the call on as it came, which a wrapper
// written in Python cannot, and adds no frame to tracebacks. To `inspect` it is the function.
#include "python/deferred_work.hpp"
#include "python/fast_api.hpp"

#include <frameobject.h>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

struct TracedObject {
  PyObject base;
  vectorcallfunc call;
  PyObject* function;
  PyObject* scope;
  const Label* label;  // The scope's.
  // That of an earlier result, which cannot defer work. It is only compared, so it is not owned.
  const PyTypeObject* ordinary_type;
  PyObject* attributes;
  PyObject* weak_references;
};

RECFN_DETAIL_NOINLINE PyObject* examine_result(TracedObject& self, PyObject* result) {
  if (can_defer_work(Py_TYPE(result))) return follow_result(self.scope, result);
  self.ordinary_type = Py_TYPE(result);
  return result;
}

// If the result turns out to defer work, the call has had its scope, and that work gets another.
PyObject* call_traced(PyObject* object, PyObject* const* arguments, std::size_t count,
                      PyObject* keywords) {
  auto& self = as<TracedObject>(object);
  if (RECFN_DETAIL_LIKELY(!anything_observes())) {
    return PyObject_Vectorcall(self.function, arguments, count, keywords);
  }
  OpenScope scope;
  if (!open_observed_scope(*self.label, Extent::call, scope)) return nullptr;
  PyObject* result = PyObject_Vectorcall(self.function, arguments, count, keywords);
  if (RECFN_DETAIL_UNLIKELY(result == nullptr)) mark_if_raised(scope, PyErr_Occurred());
  close_scope(scope);
  if (RECFN_DETAIL_LIKELY(result == nullptr || Py_TYPE(result) == self.ordinary_type))
    return result;
  return examine_result(self, result);
}

// For a function that is known to return deferred work: one async scope covers both.
PyObject* call_deferring(PyObject* object, PyObject* const* arguments, std::size_t count,
                         PyObject* keywords) {
  const auto& self = as<TracedObject>(object);
  OpenScope scope;
  if (!open_scope(*self.label, Extent::deferred, scope)) return nullptr;
  return follow_result(scope, PyObject_Vectorcall(self.function, arguments, count, keywords));
}

// Chooses between the two at the first observed call, when the names that the function uses have
// their values.
PyObject* call_unexamined(PyObject* object, PyObject* const* arguments, std::size_t count,
                          PyObject* keywords) {
  auto& self = as<TracedObject>(object);
  if (RECFN_DETAIL_LIKELY(!anything_observes())) {
    return PyObject_Vectorcall(self.function, arguments, count, keywords);
  }
  self.call = call_traced;
  if (!is_exiting()) {
    const Reference defers(call(hooks.returns_deferred_work, self.function));
    if (!defers) return nullptr;
    if (defers.get() == Py_True) self.call = call_deferring;
  }
  return self.call(object, arguments, count, keywords);
}

PyObject* new_traced(PyTypeObject* type, PyObject* arguments, PyObject*) {
  PyObject* scope = nullptr;
  PyObject* function = nullptr;
  if (!PyArg_ParseTuple(arguments, "OO", &scope, &function)) return nullptr;
  const Label* label = label_of(scope);
  PyObject* object = label != nullptr ? PyType_GenericAlloc(type, 0) : nullptr;
  if (object == nullptr) return nullptr;
  auto& self = as<TracedObject>(object);
  self.call = call_unexamined;
  self.function = Py_NewRef(function);
  self.scope = Py_NewRef(scope);
  self.label = label;
  return object;
}

int traverse_traced(PyObject* object, visitproc visit, void* arg) {
  const auto& self = as<TracedObject>(object);
  for (PyObject* held : {self.function, self.scope, self.attributes}) Py_VISIT(held);
  Py_VISIT(Py_TYPE(object));
  return 0;
}

void destroy_traced(PyObject* object) {
  const auto& self = as<TracedObject>(object);
  PyTypeObject* type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  if (self.weak_references != nullptr) PyObject_ClearWeakRefs(object);
  for (PyObject* held : {self.function, self.scope, self.attributes}) Py_XDECREF(held);
  PyObject_GC_Del(object);
  Py_DECREF(type);
}

PyObject* bind_traced(PyObject* object, PyObject* instance, PyObject*) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(object)
                                                    : PyMethod_New(object, instance);
}

PyObject* get_attribute(PyObject* object, PyObject* name) {
  PyObject* found = PyObject_GenericGetAttr(object, name);
  if (found != nullptr || !PyErr_ExceptionMatches(PyExc_AttributeError)) return found;
  PyErr_Clear();
  return PyObject_GetAttr(as<TracedObject>(object).function, name);
}

// A pickler that sends functions by value, as cloudpickle does, picks them out in this method.
bool is_asked_by_pickler() {
  PyFrameObject* frame = PyEval_GetFrame();
  if (frame == nullptr) return false;
  const Reference code(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  return PyUnicode_CompareWithASCIIString(as<PyCodeObject>(code.get()).co_name,
                                          "reducer_override") == 0;
}

// isinstance() falls back on this, so inspect.isfunction() holds if it held before. A pickler gets
// the truth, or it would send the function's code without the scope.
PyObject* apparent_class(PyObject* object, void*) {
  if (is_asked_by_pickler()) return PyObject_Type(object);
  PyObject* function = as<TracedObject>(object).function;
  if (Py_IS_TYPE(function, Py_TYPE(object))) return apparent_class(function, nullptr);
  return PyObject_Type(PyFunction_Check(function) ? function : object);
}

PyObject* describe_traced(PyObject* object) {
  return PyObject_Repr(as<TracedObject>(object).function);
}

PyObject* reduce_traced(PyObject* object, PyObject*) {
  const auto& self = as<TracedObject>(object);
  return call(hooks.reduce_traced, object, self.scope, self.function);
}

}  // namespace

bool add_traced_function(PyObject* module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(TracedObject, call), READONLY, nullptr},
      {"_traced_function", T_OBJECT_EX, offsetof(TracedObject, function), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(TracedObject, attributes), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(TracedObject, weak_references), READONLY,
       nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr},
      {"__class__", apparent_class, nullptr, nullptr, nullptr},
      {}};
  static PyMethodDef methods[] = {{"__reduce__", reduce_traced, METH_NOARGS, nullptr}, {}};
  PyType_Slot slots[] = {{Py_tp_new, as_slot(new_traced)},
                         {Py_tp_dealloc, as_slot(destroy_traced)},
                         {Py_tp_traverse, as_slot(traverse_traced)},
                         {Py_tp_call, as_slot(PyVectorcall_Call)},
                         {Py_tp_descr_get, as_slot(bind_traced)},
                         {Py_tp_getattro, as_slot(get_attribute)},
                         {Py_tp_repr, as_slot(describe_traced)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {Py_tp_methods, methods},
                         {}};
  PyTypeObject* type = new_type("recfn._core.TracedFunction", sizeof(TracedObject),
                                Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                                    Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
                                slots);
  const Reference held(reinterpret_cast<PyObject*>(type));
  return type != nullptr && PyModule_AddType(module, type) == 0;
}

}  // namespace python
RECFN_NAMESPACE_END
