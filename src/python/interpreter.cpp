#include "python/interpreter.hpp"

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// A thread counts itself and then reads `exiting`; begin_exit() does the reverse. Both are
// sequentially consistent, so one of them sees the other.
std::atomic<bool> exiting{false};
std::atomic<int> asking_for_gil{0};
unsigned long main_thread_id = 0;

int raise_again(void* pending) {
  const Reference error(static_cast<PyObject*>(pending));
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
  return -1;
}

Reference take_error() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  const Reference dropped[] = {Reference(type), Reference(traceback)};
  return Reference(value);
}

}  // namespace

Hooks hooks;

void ExitTrap::park() noexcept {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

WithoutGil::~WithoutGil() {
  trap_exit([this] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() noexcept {
  if (exiting.load()) return;
  asking_for_gil.fetch_add(1);
  if (!exiting.load()) {
    state_ = PyGILState_Ensure();
    error_.emplace();
  }
  asking_for_gil.fetch_sub(1);
}

WithGil::~WithGil() {
  if (!error_) return;
  error_.reset();
  trap_exit([this] { PyGILState_Release(state_); });
}

LooseReference::~LooseReference() {
  if (!held_) return;
  if (const WithGil gil; gil) {
    held_ = Reference();
  } else {
    held_.release();
  }
}

void Utf8::escape(PyObject* text) noexcept {
  PyErr_Clear();
  escaped_ = Reference(PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace"));
  if (!escaped_) return PyErr_Clear();
  view_ = {PyBytes_AsString(escaped_.get()),
           static_cast<std::size_t>(PyBytes_Size(escaped_.get()))};
}

PyObject* new_str(std::string_view text) noexcept {
  return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
}

void throw_callback_error() {
  const bool ends_program = PyErr_ExceptionMatches(PyExc_Exception) == 0;
  Reference error = take_error();
  if (ends_program && PyThread_get_thread_ident() == main_thread_id &&
      Py_AddPendingCall(&raise_again, error.get()) == 0) {
    error.release();
    return;
  }
  ExitTrap trap;
  const Reference text(PyObject_Repr(error.get()));
  trap.disarm();
  PyErr_Clear();
  throw std::runtime_error(text ? std::string(Utf8(text.get()).view()) : "a Python exception");
}

void begin_exit() noexcept {
  exiting.store(true);
  const WithoutGil others_run;
  while (asking_for_gil.load() != 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

bool is_exiting() noexcept { return exiting.load(std::memory_order_relaxed); }

void adopt_process(unsigned long main_thread) noexcept {
  main_thread_id = main_thread;
  asking_for_gil.store(0);
}

}  // namespace python
RECFN_NAMESPACE_END
