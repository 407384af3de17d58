// The obvious ways to offer a scope to Python, for python_bench.py to compare: the same start and
// stop through a generic binding, through a hand-written one, and with an early test in C++.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <recfn/observer.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace {

thread_local std::vector<recfn::RecordFunction> open_guards;

void start(std::string_view name) { open_guards.push_back(RECFN_DYNAMIC_BEGIN(name)); }

void stop() {
  if (!open_guards.empty()) open_guards.pop_back();
}

template <bool Checked>
PyObject* start_by_hand(PyObject*, PyObject* name) {
  if (Checked && !recfn::is_active()) Py_RETURN_NONE;
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(name, &size);
  if (text == nullptr) return nullptr;
  start({text, static_cast<std::size_t>(size)});
  Py_RETURN_NONE;
}

template <bool Checked>
PyObject* stop_by_hand(PyObject*, PyObject*) {
  if (!Checked || recfn::is_active()) stop();
  Py_RETURN_NONE;
}

PyMethodDef hand_written[] = {{"start", start_by_hand<false>, METH_O, nullptr},
                              {"stop", stop_by_hand<false>, METH_NOARGS, nullptr},
                              {"start_checked", start_by_hand<true>, METH_O, nullptr},
                              {"stop_checked", stop_by_hand<true>, METH_NOARGS, nullptr},
                              {}};

}  // namespace

NB_MODULE(recfn_variants, module) {  // NOLINT(performance-unnecessary-value-param)
  module.def("start_generic", [](const std::string& name) { start(name); });
  module.def("stop_generic", stop);
  if (PyModule_AddFunctions(module.ptr(), hand_written) < 0) throw nanobind::python_error();
}
