#include "python/inputs.hpp"

#include <recfn/uncounted_allocations.hpp>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

bool read_text(PyObject* object, std::string_view& text) noexcept {
  if (!PyUnicode_CheckExact(object)) return false;
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(object, &size);
  if (data == nullptr) {
    PyErr_Clear();
    return false;
  }
  text = {data, static_cast<std::size_t>(size)};
  return true;
}

bool read_integer(PyObject* object, Value& value) noexcept {
  if (!PyLong_CheckExact(object)) return false;
  int overflow = 0;
  value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow <= 0) return overflow == 0;
  value = PyLong_AsUnsignedLongLong(object);
  const bool fits = PyErr_Occurred() == nullptr;
  PyErr_Clear();
  return fits;
}

}  // namespace

bool holds_only_scalars(PyObject* args) noexcept {
  if (!PyDict_CheckExact(args)) return false;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(args, &position, &key, &value);) {
    const bool scalar = PyUnicode_CheckExact(value) || PyLong_CheckExact(value) ||
                        PyFloat_CheckExact(value) || PyBool_Check(value) || value == Py_None;
    if (!scalar || !PyUnicode_CheckExact(key)) return false;
  }
  return true;
}

bool Inputs::read(PyObject* args) {
  if (read_plain(args)) return true;
  const Reference plain(call(hooks.plain_args, args));
  if (!plain) return false;
  if (!read_plain(plain.get())) size_ = 0;
  return true;
}

bool Inputs::read_plain(PyObject* args) {
  if (!PyDict_CheckExact(args) || PyDict_Size(args) > Py_ssize_t{limits::inputs}) return false;
  size_ = 0;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(args, &position, &key, &value); ++size_) {
    Argument& argument = arguments_[size_];
    if (!read_text(key, argument.key) || !read_value(value, argument.value)) return false;
    keys_[size_] = Reference(Py_NewRef(key));
    values_[size_] = Reference(Py_NewRef(value));
  }
  return true;
}

bool Inputs::read_value(PyObject* object, Value& value) {
  if (std::string_view text; read_text(object, text)) {
    value = text;
  } else if (PyBool_Check(object)) {
    value = object == Py_True;
  } else if (PyFloat_CheckExact(object)) {
    value = PyFloat_AsDouble(object);
  } else if (PyTuple_Check(object) || PyList_Check(object)) {
    return read_list(object, value);
  } else {
    return read_integer(object, value);
  }
  return true;
}

bool Inputs::read_list(PyObject* sequence, Value& value) {
  constexpr Py_ssize_t longest = 64;  // As in _values.py.
  const Py_ssize_t size = PySequence_Fast_GET_SIZE(sequence);
  if (size > longest) return false;
  const UncountedAllocations not_counted;
  std::vector<std::int64_t>& list = lists_.emplace_back();
  for (Py_ssize_t i = 0; i < size; ++i) {
    Value item;
    if (!read_integer(PySequence_Fast_ITEMS(sequence)[i], item)) return false;
    if (item.type() != ValueType::integer) return false;
    list.push_back(item.as_int());
  }
  value = list;
  return true;
}

}  // namespace python
RECFN_NAMESPACE_END
