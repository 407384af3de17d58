// Argument checks for the functions that are written on the CPython API.
#include <algorithm>

#include "python/fast_api.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

bool check_text(const char* function, const char* what, PyObject* object) {
  if (object == nullptr) {
    PyErr_Format(PyExc_TypeError, "%s() needs a %s", function, what);
  } else if (!PyUnicode_Check(object)) {
    PyErr_Format(PyExc_TypeError, "%s(): the %s must be a str, not %.100s", function, what,
                 Py_TYPE(object)->tp_name);
  } else {
    return true;
  }
  return false;
}

}  // namespace

bool FastCall::unpack(std::initializer_list<const char*> names, PyObject** values) const {
  if (count > 2) {
    PyErr_Format(PyExc_TypeError, "%s() takes at most 2 positional arguments (%zd given)", function,
                 count);
    return false;
  }
  std::copy_n(arguments, count, values);
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_Size(keywords); ++i) {
    PyObject* keyword = PyTuple_GetItem(keywords, i);
    const auto* name = std::find_if(names.begin(), names.end(), [&](const char* candidate) {
      return PyUnicode_CompareWithASCIIString(keyword, candidate) == 0;
    });
    if (name == names.end() || values[name - names.begin()] != nullptr) {
      PyErr_Format(PyExc_TypeError, "%s() got %s argument '%U'", function,
                   name == names.end() ? "an unexpected keyword" : "multiple values for", keyword);
      return false;
    }
    values[name - names.begin()] = arguments[count + i];
  }
  return true;
}

bool FastCall::unpack(Label& label) const {
  PyObject* values[3] = {};
  if (!unpack({"name", "args", "category"}, values)) return false;
  label = {values[0], values[2], values[1], nullptr};
  return true;
}

bool FastCall::check(Label& label) const {
  if (label.category == Py_None) label.category = nullptr;
  if (label.args == Py_None) label.args = nullptr;
  if (!check_text(function, "name", label.name)) return false;
  if (label.category != nullptr && !check_text(function, "category", label.category)) return false;
  return label.args == nullptr || PyDict_Check(label.args) || PyUnicode_Check(label.args) ||
         Reference(call(hooks.check_args, label.args));
}

}  // namespace python
RECFN_NAMESPACE_END
