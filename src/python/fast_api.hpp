// The part of the module that instrumented code calls. It is written on the CPython API, because a
// generic binding's dispatch would cost more than all the rest of an idle scope.
#pragma once

#include "python/interpreter.hpp"

#include <structmember.h>

#include <cstddef>
#include <initializer_list>

#include "python/scope.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {

/// Each adds its names to the module, or gives false with an exception set.
bool add_record_function(PyObject* module);
bool add_traced_function(PyObject* module);
bool add_markers(PyObject* module);

/// The label of a RecordFunction that has a name; else null, with an exception set.
const Label* label_of(PyObject* scope);

/// The arguments of a METH_FASTCALL | METH_KEYWORDS function.
struct FastCall {
  const char* function;
  PyObject* const* arguments;
  Py_ssize_t count;
  PyObject* keywords;

  /// Sorts them into `values` by `names`. Only the first two may be given by position.
  bool unpack(std::initializer_list<const char*> names, PyObject** values) const;

  /// Checks the label's parts, and turns None into null.
  bool check(Label& label) const;

  /// For the signature (name, args=None, *, category=None). The label borrows its parts.
  RECFN_DETAIL_INLINE bool read(Label& label) const {
    if (RECFN_DETAIL_LIKELY(count == 1 && keywords == nullptr && PyUnicode_Check(arguments[0]))) {
      label = {arguments[0], nullptr, nullptr, nullptr};
      return true;
    }
    return unpack(label) && check(label);
  }

  bool unpack(Label& label) const;
};

/// Method and slot tables hold functions of many types.
template <class Function>
PyCFunction as_method(Function* function) noexcept {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

template <class Function>
void* as_slot(Function* function) noexcept {
  return reinterpret_cast<void*>(function);
}

template <class Object>
Object& as(PyObject* object) noexcept {
  return *reinterpret_cast<Object*>(object);
}

inline PyTypeObject* new_type(const char* name, std::size_t size, unsigned long flags,
                              PyType_Slot* slots) {
  PyType_Spec spec{name, static_cast<int>(size), 0,
                   static_cast<unsigned>(Py_TPFLAGS_DEFAULT | flags), slots};
  return reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
}

}  // namespace python
RECFN_NAMESPACE_END
