// Counts primes, partly on a thread of its own. Its guards are those of any C++ program.
#include <Python.h>

#include <recfn/context.hpp>
#include <recfn/record_function.hpp>
#include <recfn/thread.hpp>

#include <thread>

namespace {

bool is_prime(long number) {
  for (long divisor = 2; divisor <= number / divisor; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

long count_range(long from, long to) {
  RECFN_SCOPE("count_range", "from", from, "to", to);
  long count = 0;
  for (long number = from; number < to; ++number) count += is_prime(number) ? 1 : 0;
  return count;
}

long count_primes(long limit) {
  RECFN_FUNCTION();
  long upper = 0;
  std::thread helper(recfn::with_context([&] {
    recfn::set_thread_name("primes helper");
    upper = count_range(limit / 2, limit);
  }));
  const long lower = count_range(0, limit / 2);
  helper.join();
  return lower + upper;
}

PyObject* count_below(PyObject*, PyObject* argument) {
  const long limit = PyLong_AsLong(argument);
  if (PyErr_Occurred() != nullptr) return nullptr;
  // An observer written in Python needs the GIL on the helper thread, which is waited for.
  PyThreadState* state = PyEval_SaveThread();
  const long count = count_primes(limit);
  PyEval_RestoreThread(state);
  return PyLong_FromLong(count);
}

PyMethodDef methods[] = {{"count_below", count_below, METH_O, "How many primes are below it."}, {}};
PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "primes", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit_primes() { return PyModule_Create(&definition); }
