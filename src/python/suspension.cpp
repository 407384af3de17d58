#include "python/suspension.hpp"

#include <frameobject.h>

#include <iterator>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// What is known of one place in the code; as in _suspension.py. Negative for an error.
enum Trait : long { resumable = 1, awaits = 2, yields = 4, enters_for_caller = 8 };

struct KnownCall {
  PyObject* code;  // Owned, so that its address cannot be reused.
  long offset;
  long traits;
};
KnownCall known_calls[1024];

long offset_in(PyFrameObject* frame) {
#if PY_VERSION_HEX >= 0x030B0000
  return PyFrame_GetLasti(frame);
#else
  static PyObject* const name = PyUnicode_InternFromString("f_lasti");
  const Reference offset(PyObject_GetAttr(reinterpret_cast<PyObject*>(frame), name));
  return offset ? PyLong_AsLong(offset.get()) : -1;
#endif
}

RECFN_DETAIL_NOINLINE long classify(KnownCall& known, PyObject* code, long offset) {
  if (is_exiting()) return 0;
  const Reference position(PyLong_FromLong(offset));
  const Reference answer(position ? call(hooks.classify_call, code, position.get()) : nullptr);
  if (!answer) return -1;
  const long traits = PyLong_AsLong(answer.get());
  const Reference replaced(known.code);
  known = {Py_NewRef(code), offset, traits};
  return traits;
}

RECFN_DETAIL_INLINE long traits_of(PyFrameObject* frame) {
  if (frame == nullptr) return 0;
  auto* code = reinterpret_cast<PyObject*>(PyFrame_GetCode(frame));
  Py_DECREF(code);  // The frame is running, and holds it.
  const long offset = offset_in(frame);
  const std::uintptr_t hash =
      reinterpret_cast<std::uintptr_t>(code) / 16 + static_cast<std::uintptr_t>(offset) / 2;
  KnownCall& known = known_calls[hash % std::size(known_calls)];
  return known.code == code && known.offset == offset ? known.traits
                                                      : classify(known, code, offset);
}

PyFrameObject* caller_of(PyFrameObject* frame) {
  PyFrameObject* caller = PyFrame_GetBack(frame);
  Py_XDECREF(caller);  // It is running too.
  return caller;
}

}  // namespace

Suspension suspension_of_caller() {
  PyFrameObject* frame = PyEval_GetFrame();
  long traits = traits_of(frame);
  // A context manager that wraps a scope leaves the answer to the block that it is used for.
  while (traits > 0 && (traits & (yields | enters_for_caller)) != 0) {
    const bool in_generator = (traits & yields) != 0;
    if (!in_generator && (traits & awaits) != 0) break;
    frame = caller_of(frame);
    traits = traits_of(frame);
    if (in_generator && (traits & enters_for_caller) == 0) return Suspension::in_generator;
  }
  if (traits < 0) return Suspension::error;
  return (traits & awaits) != 0 ? Suspension::in_task : Suspension::never;
}

bool find_resumable_caller(const void*& frame) {
  PyFrameObject* caller = PyEval_GetFrame();
  const long traits = traits_of(caller);
  frame = (traits & resumable) != 0 ? caller : nullptr;
  return traits >= 0;
}

}  // namespace python
RECFN_NAMESPACE_END
