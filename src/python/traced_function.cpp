// What the decorator makes of a plain function. It passes the call on as it came, which a wrapper
// written in Python cannot, and adds no frame to tracebacks. To `inspect` it is the function.
#include "python/fast_api.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

struct TracedObject {
  PyObject base;
  vectorcallfunc call;
  PyObject* function;
  PyObject* scope;
  const Label* label;  // The scope's.
  PyObject* attributes;
  PyObject* weak_references;
};

PyObject* call_traced(PyObject* object, PyObject* const* arguments, std::size_t count,
                      PyObject* keywords) {
  const auto& self = as<TracedObject>(object);
  if (RECFN_DETAIL_LIKELY(!anything_observes())) {
    return PyObject_Vectorcall(self.function, arguments, count, keywords);
  }
  OpenScope scope;
  if (!open_observed_scope(*self.label, Extent::call, scope)) return nullptr;
  PyObject* result = PyObject_Vectorcall(self.function, arguments, count, keywords);
  close_scope(scope);
  return result;
}

PyObject* new_traced(PyTypeObject* type, PyObject* arguments, PyObject*) {
  PyObject* scope = nullptr;
  PyObject* function = nullptr;
  if (!PyArg_ParseTuple(arguments, "OO", &scope, &function)) return nullptr;
  const Label* label = label_of(scope);
  PyObject* object = label != nullptr ? PyType_GenericAlloc(type, 0) : nullptr;
  if (object == nullptr) return nullptr;
  auto& self = as<TracedObject>(object);
  self.call = call_traced;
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

// isinstance() falls back on this, so inspect.isfunction() holds if it held before.
PyObject* apparent_class(PyObject* object, void*) {
  PyObject* function = as<TracedObject>(object).function;
  if (Py_IS_TYPE(function, Py_TYPE(object))) return apparent_class(function, nullptr);
  return PyObject_Type(PyFunction_Check(function) ? function : object);
}

PyObject* describe_traced(PyObject* object) {
  return PyObject_Repr(as<TracedObject>(object).function);
}

// Pickled by name, as functions are.
PyObject* reduce_traced(PyObject* object, PyObject*) {
  return PyObject_GetAttrString(object, "__qualname__");
}

}  // namespace

bool add_traced_function(PyObject* module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(TracedObject, call), READONLY, nullptr},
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
