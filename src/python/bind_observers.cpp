// Observers whose callbacks are Python functions, contexts, and the process-wide switches. Filters
// and sampling stay in the library, so a call that is skipped never asks for the GIL.
#include <recfn/observer.hpp>

#include <atomic>
#include <optional>
#include <stdexcept>

#include "python/bindings.hpp"
#include "python/scope.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

PyTypeObject* call_type = nullptr;

void add_call_type(nb::module_& module) {
  static PyStructSequence_Field fields[] = {
      {"name", nullptr},
      {"category", nullptr},
      {"kind", "'scope', 'async', 'instant' or 'counter'"},
      {"inputs", "During start, if the observer needs inputs."},
      {"outputs", "During end, if the observer needs outputs."},
      {"site_id", "Small, dense and never 0."},
      {"thread_id", "As threading.get_native_id()."},
      {"id", "Unique in the process if the observer needs ids, else 0."},
      {"parent_id", "The nearest enclosing scope that this observer started, else 0."},
      {"weight", "How many calls this sample stands for."},
      {"file", nullptr},
      {"function", nullptr},
      {"line", nullptr},
      {}};
  static PyStructSequence_Desc description{
      "recfn.Call", "What an observer is told of one call. It is a copy, and may be kept.", fields,
      static_cast<int>(std::size(fields)) - 1};
  call_type = PyStructSequence_NewType(&description);
  if (call_type == nullptr || PyModule_AddType(module.ptr(), call_type) < 0) {
    throw nb::python_error();
  }
}

nb::object to_python(const Value& value) {
  switch (value.type()) {
    case ValueType::boolean:
      return nb::bool_(value.as_bool());
    case ValueType::integer:
      return nb::int_(value.as_int());
    case ValueType::unsigned_integer:
      return nb::int_(value.as_uint());
    case ValueType::floating:
      return nb::float_(value.as_double());
    case ValueType::string:
      return to_str(value.as_string());
    case ValueType::list:
      break;
  }
  nb::list items;
  for (const std::int64_t item : value.as_list()) items.append(item);
  return items;
}

nb::object to_python(Arguments arguments) {
  nb::dict values;
  for (const Argument& argument : arguments)
    values[to_str(argument.key)] = to_python(argument.value);
  return values;
}

Reference to_python(const Call& call) {
  static constexpr const char* kinds[] = {"scope", "async", "instant", "counter"};
  const Location& location = call.location();
  // An allocation can start the collector, and so run any code.
  ExitTrap trap;
  Reference result;
  try {
    nb::object fields[] = {to_str(call.name()),
                           to_str(call.category()),
                           to_str(kinds[static_cast<int>(call.kind())]),
                           to_python(call.inputs()),
                           to_python(call.outputs()),
                           nb::int_(call.site_id()),
                           nb::int_(call.thread_id()),
                           nb::int_(call.id()),
                           nb::int_(call.parent_id()),
                           nb::float_(call.weight()),
                           to_str(location.file),
                           to_str(location.function),
                           nb::int_(location.line)};
    result = Reference(PyStructSequence_New(call_type));
    for (std::size_t i = 0; result && i < std::size(fields); ++i) {
      PyStructSequence_SetItem(result.get(), static_cast<Py_ssize_t>(i), fields[i].release().ptr());
    }
  } catch (const std::exception&) {
    PyErr_NoMemory();
  }
  trap.disarm();
  return result;
}

// How many threads one observer's callbacks have in Python.
using ThreadCount = std::shared_ptr<std::atomic<int>>;

// As WithGil, and counts the thread for as long as the interpreter's exit could park it.
class CountedGil {
 public:
  explicit CountedGil(const ThreadCount& count) noexcept : count_(*count) {
    if (gil_.emplace()) count_.fetch_add(1);
  }
  CountedGil(const CountedGil&) = delete;
  CountedGil& operator=(const CountedGil&) = delete;
  ~CountedGil() {
    if (!*gil_) return;
    gil_.reset();
    count_.fetch_sub(1);
  }
  explicit operator bool() const noexcept { return static_cast<bool>(*gil_); }

 private:
  std::atomic<int>& count_;
  std::optional<WithGil> gil_;
};

// The state is null if start did not finish, and then there is no end.
Observer with_callbacks(const Callback& start, const Callback& end, const ThreadCount& in_python) {
  return Observer(
      [start, in_python](const Call& call) {
        const CountedGil gil(in_python);
        if (!gil) return LooseReference(Reference());
        if (start->get() == nullptr) return LooseReference(Reference(Py_NewRef(Py_None)));
        const Reference shown = to_python(call);
        Reference state(shown ? python::call(start->get(), shown.get()) : nullptr);
        if (!state) throw_callback_error();
        return LooseReference(std::move(state));
      },
      [end, in_python](const Call& call, LooseReference& kept) {
        const CountedGil gil(in_python);
        if (!gil) return;
        const Reference state = kept.take();
        if (!state || end->get() == nullptr) return;
        const Reference shown = to_python(call);
        if (!shown || !Reference(python::call(end->get(), shown.get(), state.get()))) {
          throw_callback_error();
        }
      });
}

// An observer stays until it is removed, whatever becomes of its handle.
struct Registration {
  ~Registration() { handle.release(); }
  ObserverHandle handle;
  ThreadCount in_python;
};

void register_observer(Registration* self, const nb::dict& given, bool global) {
  const Options options(given);
  const auto in_python = std::make_shared<std::atomic<int>>(0);
  Observer observer = with_callbacks(to_callback(options.callable("start")),
                                     to_callback(options.callable("end")), in_python);
  observer.sampling(options.number("sampling"))
      .sampling_roots(options.number("sampling_roots"))
      .categories(options.patterns("categories"))
      .names(options.patterns("names"))
      .exclude(options.patterns("exclude"))
      .exclude_categories(options.patterns("exclude_categories"))
      .needs_inputs(options.flag("needs_inputs"))
      .needs_outputs(options.flag("needs_outputs"))
      .needs_ids(options.flag("needs_ids"))
      .needs_instants(options.flag("needs_instants"))
      .needs_counters(options.flag("needs_counters"));
  if (options.has("sampling_sites")) observer.sampling_sites(options.number("sampling_sites"));
  new (self) Registration{global ? add_global_observer(observer) : add_thread_observer(observer),
                          in_python};
}

bool remove_observer(Registration& self) {
  // No callback enters Python during its exit, but one that is inside may never return.
  if (is_exiting() && self.in_python->load() != 0) {
    self.handle.disable();
    return false;
  }
  const WithoutGil others_run;
  return self.handle.remove();
}

void set_site_rate(Registration& self, nb::handle site_id, nb::handle rate) {
  self.handle.set_site_rate(static_cast<std::uint32_t>(to_count(site_id, "site_id", UINT32_MAX)),
                            to_number(rate, "rate"));
}

bool drain(Registration& self, nb::handle timeout) {
  const std::chrono::nanoseconds limit = to_duration(timeout, "timeout");
  const WithoutGil others_run;
  return self.handle.drain(limit);
}

void set_python_error_handler(const nb::dict& given) {
  nb::object callable = Options(given).callable("handler");
  if (!callable.is_valid()) return set_error_handler(nullptr);
  set_error_handler([handler = to_callback(std::move(callable))](std::string_view message) {
    const WithGil gil;
    if (!gil) throw std::runtime_error("Python is exiting");  // The message then goes to stderr.
    if (!Reference(call(handler->get(), to_str(message).ptr()))) throw_callback_error();
  });
}

nb::object run_in_context(const Context& context, nb::handle function, const nb::tuple& arguments,
                          const nb::dict& keywords) {
  const ContextInEffect in_effect(context);
  ExitTrap trap;
  PyObject* result = PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr());
  trap.disarm();
  return checked(result);
}

}  // namespace

void bind_observers(nb::module_& module) {
  add_call_type(module);

  nb::class_<Registration>(module, "Registration")
      .def("__init__", register_observer)
      .def("__bool__", [](const Registration& self) { return static_cast<bool>(self.handle); })
      .def("disable", [](Registration& self) { self.handle.disable(); })
      .def("enable", [](Registration& self) { self.handle.enable(); })
      .def("set_site_rate", set_site_rate, nb::arg().none(), nb::arg().none())
      .def("drain", drain, nb::arg().none())
      .def("remove", remove_observer);

  nb::class_<Context>(module, "Context").def("run", run_in_context);
  module.def("current_context", current_context);

  module.def("set_enabled", set_enabled);
  module.def("set_thread_enabled", [](bool on) { return recfn_enable_thread(on) != 0; });
  module.def("seed_sampling", seed_sampling);
  module.def("set_error_handler", set_python_error_handler);
  module.def("report_error", [](nb::handle message) { report_error(to_text(message, "message")); });
  module.def("diagnostics", [] {
    const Diagnostics counts = diagnostics();
    return nb::make_tuple(counts.callback_exceptions, counts.lost_scopes, counts.lost_contexts,
                          counts.truncated_outputs, counts.misplaced_ends);
  });
}

}  // namespace python
RECFN_NAMESPACE_END
