// The extension module recfn._core, and the conversions that its parts share.
#include <recfn/environment.hpp>
#include <recfn/errors.hpp>
#include <recfn/torch_ops.hpp>
#include <recfn/version.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <system_error>

#include "platform/background_thread.hpp"
#include "python/bindings.hpp"
#include "python/deferred_work.hpp"
#include "python/fast_api.hpp"
#include "python/worker_signal.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

[[noreturn]] void wrong_type(const char* what, const char* wanted, nb::handle given) {
  nb::raise_type_error("recfn: %s must be %s, not %s", what, wanted, Py_TYPE(given.ptr())->tp_name);
}

void translate_exception(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::system_error& error) {
    const std::error_condition condition = error.code().default_error_condition();
    if (condition.category() == std::generic_category()) {
      // Given a number, OSError becomes the subclass for it, such as FileNotFoundError.
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(condition.value(), to_str(error.what())).ptr());
    } else {
      PyErr_SetObject(PyExc_RuntimeError, to_str(error.what()).ptr());
    }
  } catch (const std::invalid_argument& error) {
    PyErr_SetObject(PyExc_ValueError, to_str(error.what()).ptr());
  }
}

void set_hooks(const nb::kwargs& given) {
  const auto keep = [&](const char* name) { return nb::object(given[name]).release().ptr(); };
  hooks = {keep("check_args"),
           keep("plain_args"),
           keep("thread_name"),
           keep("classify_call"),
           keep("decorate"),
           keep("ready"),
           keep("returns_deferred_work"),
           keep("follow"),
           keep("generator_manager"),
           keep("reduce_traced")};
}

// A task may be running on_dump, which may want a lock that the forking thread holds.
void pause_threads() { platform::BackgroundThread::pause_all(std::chrono::seconds(1)); }

void unpause_threads() {
  if (const std::error_code error = platform::BackgroundThread::unpause_all()) {
    report_error("cannot start a thread again after a fork: " + error.message());
  }
}

// The types and hooks are process-wide, and objects of an earlier import may be alive. So an import
// after recfn was taken out of sys.modules, as by mock.patch.dict, gets what the first one made.
bool repeat_first_import(const nb::module_& module) {
  static PyObject* const first = Py_NewRef(module.ptr());
  static PyInterpreterState* const interpreter = PyInterpreterState_Get();
  if (is_exiting() || interpreter != PyInterpreterState_Get()) {
    throw nb::import_error("recfn can be imported by only one interpreter in a process");
  }
  if (first == module.ptr()) return false;
  if (PyDict_Merge(PyModule_GetDict(module.ptr()), PyModule_GetDict(first), 0) < 0) {
    throw nb::python_error();
  }
  return true;
}

}  // namespace

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::object to_str(std::string_view text) { return checked(new_str(text)); }

std::string to_text(nb::handle object, const char* what) {
  if (PyUnicode_Check(object.ptr())) return std::string(Utf8(object.ptr()).view());
  if (!PyBytes_Check(object.ptr())) wrong_type(what, "a str", object);
  const auto bytes = nb::borrow<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

double to_number(nb::handle object, const char* what) {
  double value = 0;
  if (!nb::try_cast(object, value)) wrong_type(what, "a number", object);
  return value;
}

std::size_t to_count(nb::handle object, const char* what, std::size_t most) {
  if (!PyIndex_Check(object.ptr())) wrong_type(what, "an int", object);
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (value < 0 || static_cast<std::size_t>(value) > most) {
    throw std::invalid_argument(std::string("recfn: ") + what + " cannot be " +
                                nb::str(object).c_str());
  }
  return static_cast<std::size_t>(value);
}

std::chrono::nanoseconds to_duration(nb::handle seconds, const char* what) {
  const double value = to_number(seconds, what);
  if (std::isnan(value)) {
    throw std::invalid_argument(std::string("recfn: ") + what + " must be in seconds, not nan");
  }
  constexpr double century = 3.2e9;
  return std::chrono::nanoseconds(std::llround(std::clamp(value, -century, century) * 1e9));
}

std::vector<std::string> Options::patterns(const char* name) const {
  const nb::object given = object(name);
  if (PyUnicode_Check(given.ptr())) return {text(name)};
  if (!nb::isinstance<nb::iterable>(given)) wrong_type(name, "a str or several", given);
  std::vector<std::string> texts;
  for (const nb::handle item : given) texts.push_back(to_text(item, name));
  return texts;
}

nb::dict Options::mapping(const char* name) const {
  const nb::object given = object(name);
  if (!nb::hasattr(given, "keys")) wrong_type(name, "a mapping", given);
  nb::dict copy;
  copy.update(given);
  return copy;
}

nb::object Options::callable(const char* name) const {
  nb::object given = object(name);
  if (given.is_none()) return {};
  if (!PyCallable_Check(given.ptr())) wrong_type(name, "callable", given);
  return given;
}

Callback to_callback(nb::object callable) {
  return std::make_shared<LooseReference>(Reference(callable.release().ptr()));
}

}  // namespace python
RECFN_NAMESPACE_END

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace recfn::python;
  if (repeat_first_import(module)) return;
  // What daemon threads hold at exit is never freed, and is no news to the user.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_exception);

  if (!prepare_scopes() || !prepare_deferred_work() || !add_record_function(module.ptr()) ||
      !add_traced_function(module.ptr()) || !add_markers(module.ptr())) {
    throw nb::python_error();
  }
  module.attr("version") =
      nb::make_tuple(RECFN_VERSION_MAJOR, RECFN_VERSION_MINOR, RECFN_VERSION_PATCH);
  module.def("set_hooks", set_hooks);
  module.def("adopt_process", adopt_process);
  module.def("begin_exit", begin_exit);
  module.def("has_results", recfn::has_results_to_write);
  module.def("write_results", recfn::write_results, OthersRun());
  module.def("write_results_before_sigterm_handler", write_results_before_sigterm_handler);
  module.def("wants_torch_ops", [] { return recfn::torch_op_demand().rate > 0; });
  module.def("pause_threads", pause_threads, OthersRun());
  module.def("unpause_threads", unpause_threads);

  bind_data(module);
  bind_comparisons(module);
  bind_observers(module);
  bind_recorders(module);
  bind_timer(module);
}
