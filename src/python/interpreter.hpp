// Crossing between C++ and the interpreter, safely even while it shuts down.
#pragma once

#include <Python.h>

#include <recfn/detail/config.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

RECFN_NAMESPACE_BEGIN
namespace python {

/// The rare paths of a scope are written in Python. The package sets these when it is imported.
struct Hooks {
  PyObject* check_args = nullptr;
  PyObject* plain_args = nullptr;
  PyObject* thread_name = nullptr;
  PyObject* classify_call = nullptr;
  PyObject* decorate = nullptr;
  PyObject* ready = nullptr;
  PyObject* returns_deferred_work = nullptr;
  PyObject* follow = nullptr;
  PyObject* generator_manager = nullptr;  ///< A class.
  PyObject* reduce_traced = nullptr;
};

extern Hooks hooks;

/// Once Python finalises, it ends a daemon thread that asks for the GIL by unwinding its stack,
/// which aborts the process at the first noexcept frame. This parks such a thread for good instead,
/// as Python 3.14 itself does. No C++ exception may pass through it.
class ExitTrap {
 public:
  ExitTrap() noexcept = default;
  ExitTrap(const ExitTrap&) = delete;
  ExitTrap& operator=(const ExitTrap&) = delete;
  ~ExitTrap() {
    if (RECFN_DETAIL_UNLIKELY(armed_)) park();
  }
  void disarm() noexcept { armed_ = false; }

 private:
  [[noreturn]] static void park() noexcept;

  bool armed_ = true;
};

/// Runs `action` under an ExitTrap, for a caller that is noexcept. Inlined there, the trap would be
/// dropped, as the compiler need not run destructors on the way to std::terminate.
template <class Action>
RECFN_DETAIL_NOINLINE void trap_exit(Action action) {
  ExitTrap trap;
  action();
  trap.disarm();
}

/// Calls a Python object, with the GIL held. Null with an exception set on failure.
template <class... Objects>
PyObject* call(PyObject* callable, Objects*... objects) {
  PyObject* arguments[] = {nullptr, objects...};
  ExitTrap trap;
  PyObject* result = PyObject_Vectorcall(
      callable, arguments + 1, sizeof...(objects) | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr);
  trap.disarm();
  return result;
}

/// Lets other Python threads run until it is destroyed.
class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Sets aside the exception that is on its way out, if any, so that other Python code can run.
class SavedError {
 public:
  SavedError() noexcept { PyErr_Fetch(&type_, &value_, &traceback_); }
  SavedError(const SavedError&) = delete;
  SavedError& operator=(const SavedError&) = delete;
  ~SavedError() { PyErr_Restore(type_, value_, traceback_); }

 private:
  PyObject* type_ = nullptr;
  PyObject* value_ = nullptr;
  PyObject* traceback_ = nullptr;
};

/// Takes the GIL on any thread, whether it has it or not. False once Python has begun to exit.
class WithGil {
 public:
  WithGil() noexcept;
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();
  explicit operator bool() const noexcept { return error_.has_value(); }

 private:
  PyGILState_STATE state_{};
  std::optional<SavedError> error_;
};

/// Owns a reference, under the GIL.
class Reference {
 public:
  Reference() noexcept = default;
  explicit Reference(PyObject* stolen) noexcept : object_(stolen) {}
  Reference(Reference&& other) noexcept : object_(other.release()) {}
  Reference& operator=(Reference other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Reference() {
    if (object_ != nullptr) trap_exit([object = object_] { Py_DECREF(object); });
  }

  explicit operator bool() const noexcept { return object_ != nullptr; }
  PyObject* get() const noexcept { return object_; }
  PyObject* release() noexcept { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_ = nullptr;
};

/// Owns a reference that the library may drop on any thread, without the GIL.
class LooseReference {
 public:
  explicit LooseReference(Reference held) noexcept : held_(std::move(held)) {}
  LooseReference(LooseReference&&) noexcept = default;
  ~LooseReference();

  PyObject* get() const noexcept { return held_.get(); }
  Reference take() noexcept { return std::move(held_); }

 private:
  Reference held_;
};

/// The UTF-8 of a str, which must outlive this. Lone surrogates become escapes.
class Utf8 {
 public:
  explicit Utf8(PyObject* text) noexcept {
    Py_ssize_t size = 0;
    if (const char* data = PyUnicode_AsUTF8AndSize(text, &size)) {
      view_ = {data, static_cast<std::size_t>(size)};
    } else {
      escape(text);
    }
  }
  std::string_view view() const noexcept { return view_; }

 private:
  void escape(PyObject* text) noexcept;

  std::string_view view_;
  Reference escaped_;
};

/// A new str, in which bytes that are not UTF-8 are U+FFFD.
PyObject* new_str(std::string_view text) noexcept;

/// Clears the exception that a callback raised, and throws it as a std::runtime_error for the
/// library to count and report. One that is meant to end the program, such as KeyboardInterrupt, is
/// raised again in the code that the main thread returns to, and then this returns.
void throw_callback_error();

/// From now on no callback enters Python. Waits for those that are already asking for the GIL.
void begin_exit() noexcept;
bool is_exiting() noexcept;

/// Call at import, and in a forked child.
void adopt_process(unsigned long main_thread) noexcept;

}  // namespace python
RECFN_NAMESPACE_END
