// record_function() and the object that it gives. A `with` statement makes three objects: this one,
// and its bound __enter__ and __exit__. That is most of an idle scope's cost, so all three are
// recycled, and the two methods have a descriptor of their own that is lighter than CPython's.
#include <recfn/uncounted_allocations.hpp>

#include <algorithm>
#include <new>
#include <thread>
#include <vector>

#include "python/fast_api.hpp"
#include "python/greenlets.hpp"
#include "python/inputs.hpp"
#include "python/sites.hpp"
#include "python/suspension.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

// One __enter__ that has not had its __exit__.
struct Entry {
  OpenScope scope;
  std::thread::id thread;
  // The generator or coroutine that entered. Null for a function, and for an unobserved first
  // entry.
  const void* frame;
  // Null if it is not known.
  const void* greenlet;
};

struct ScopeObject {
  PyObject base;
  Label label;  // Owns its parts. The name is null if a decorated function is to give it.
  bool args_are_plain;
  bool has_first;
  Entry first;
  std::vector<Entry>* later;  // Only for an object that is entered again while it is open.
};

// Stands for __enter__ or __exit__: unbound in the class, and bound when it has a scope.
struct MethodObject {
  PyObject base;
  vectorcallfunc call;
  vectorcallfunc call_when_bound;
  PyObject* scope;
};

// A spare object keeps its reference to its type.
class Recycler {
 public:
  PyObject* take() noexcept {
    if (count_ == 0) return nullptr;
    PyObject* object = spare_[--count_];
    // PyObject_Init costs 8% of an idle scope, but these Pythons keep track of each object.
#if PY_VERSION_HEX >= 0x030D0000 || defined(Py_REF_DEBUG) || defined(Py_TRACE_REFS)
    PyObject_Init(object, Py_TYPE(object));
    Py_DECREF(Py_TYPE(object));
#else
    Py_SET_REFCNT(object, 1);
#endif
    return object;
  }
  bool keep(PyObject* object) noexcept {
    if (count_ == std::size(spare_)) return false;
    spare_[count_++] = object;
    return true;
  }

 private:
  PyObject* spare_[32] = {};
  std::size_t count_ = 0;
};

PyTypeObject* scope_type = nullptr;
PyTypeObject* unbound_type = nullptr;
PyTypeObject* bound_type = nullptr;
Recycler spare_scopes;
Recycler spare_methods;

RECFN_DETAIL_INLINE PyObject* new_scope(const Label& label) {
  PyObject* object = spare_scopes.take();
  if (object == nullptr)
    object = reinterpret_cast<PyObject*>(PyObject_GC_New(ScopeObject, scope_type));
  if (object == nullptr) return nullptr;
  auto& self = as<ScopeObject>(object);
  self.label = {Py_XNewRef(label.name), Py_XNewRef(label.category), Py_XNewRef(label.args),
                label.site};
  self.args_are_plain = false;
  self.has_first = false;
  self.later = nullptr;
  if (label.args != nullptr) PyObject_GC_Track(object);  // Nothing else can be part of a cycle.
  return object;
}

RECFN_DETAIL_NOINLINE void close_all(ScopeObject& self) {
  if (self.later != nullptr) {
    std::for_each(self.later->rbegin(), self.later->rend(),
                  [](const Entry& entry) { close_scope(entry.scope); });
    delete self.later;
  }
  if (self.has_first) close_scope(self.first.scope);
}

void destroy_scope(PyObject* object) {
  auto& self = as<ScopeObject>(object);
  if (self.label.args != nullptr) PyObject_GC_UnTrack(object);
  if (RECFN_DETAIL_UNLIKELY(self.has_first || self.later != nullptr)) close_all(self);
  Py_XDECREF(self.label.name);
  Py_XDECREF(self.label.category);
  Py_XDECREF(self.label.args);
  // The collector's header of an object that it has tracked is not fit for reuse.
  if (self.label.args == nullptr && spare_scopes.keep(object)) return;
  PyObject_GC_Del(object);
  Py_DECREF(scope_type);
}

int traverse_scope(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(as<ScopeObject>(object).label.args);
  Py_VISIT(Py_TYPE(object));
  return 0;
}

// Swaps the arguments for what would be recorded of them, so that an object that is kept for later
// keeps none of them alive.
RECFN_DETAIL_NOINLINE bool let_go_of_args(ScopeObject& self) {
  if (self.args_are_plain || holds_only_scalars(self.label.args)) return true;
  const Reference args(Py_NewRef(self.label.args));
  PyObject* plain = call(hooks.plain_args, args.get());
  if (plain == nullptr) return false;
  self.args_are_plain = true;
  const Reference replaced(std::exchange(self.label.args, plain));
  return true;
}

bool is_open(const ScopeObject& self) noexcept {
  return self.has_first || (self.later != nullptr && !self.later->empty());
}

// An object may be open on several threads, tasks and greenlets at once. The caller's entry is the
// latest from the same generator or coroutine, or failing that from the same thread.
Entry* find_entry(ScopeObject& self, const void* frame) noexcept {
  const std::thread::id thread = std::this_thread::get_id();
  const auto fit = [&](const Entry& entry) {
    if (frame != nullptr && entry.frame == frame) return 3;
    if (entry.greenlet != nullptr && entry.greenlet != current_greenlet()) return 0;
    return entry.thread != thread ? 0 : entry.frame == nullptr ? 2 : 1;
  };
  Entry* best = self.has_first ? &self.first : nullptr;
  if (self.later == nullptr) return best;
  const int perfect = frame != nullptr ? 3 : 2;
  Entry* latest = nullptr;
  for (auto entry = self.later->rbegin(); entry != self.later->rend(); ++entry) {
    if (latest == nullptr || fit(*entry) > fit(*latest)) latest = &*entry;
    if (fit(*latest) == perfect) break;
  }
  return best == nullptr || (latest != nullptr && fit(*latest) >= fit(*best)) ? latest : best;
}

RECFN_DETAIL_NOINLINE bool add_entry(ScopeObject& self, OpenScope scope) {
  Entry entry{scope, std::this_thread::get_id(), nullptr, current_greenlet()};
  try {
    if (find_resumable_caller(entry.frame)) {
      if (!is_open(self)) {
        self.first = entry;
        self.has_first = true;
        return true;
      }
      const UncountedAllocations not_counted;
      if (self.later == nullptr) self.later = new std::vector<Entry>;
      self.later->push_back(entry);
      return true;
    }
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  close_scope(scope);
  return false;
}

RECFN_DETAIL_NOINLINE bool close_callers_entry(ScopeObject& self, PyObject* raised) {
  const void* frame = nullptr;
  const bool known = find_resumable_caller(frame);
  Entry* entry = find_entry(self, frame);
  if (entry == nullptr) return known;
  const OpenScope scope = entry->scope;
  if (entry == &self.first) {
    self.has_first = false;
  } else {
    self.later->erase(self.later->begin() + (entry - self.later->data()));
  }
  mark_if_raised(scope, raised);
  close_scope(scope);
  return known;
}

RECFN_DETAIL_NOINLINE PyObject* refuse(const char* message) {
  PyErr_SetString(PyExc_TypeError, message);
  return nullptr;
}

RECFN_DETAIL_INLINE PyObject* enter(PyObject* object, PyObject* const*, Py_ssize_t count) {
  auto& self = as<ScopeObject>(object);
  if (count != 0) return refuse("__enter__() takes no arguments");
  if (self.label.name == nullptr) return refuse("record_function() needs a name in a with block");
  OpenScope scope;
  if (!open_scope(self.label, Extent::block, scope)) return nullptr;
  if (RECFN_DETAIL_LIKELY(!self.has_first && self.later == nullptr && scope.extras == nullptr)) {
    self.first = {scope, std::this_thread::get_id(), nullptr, scope ? current_greenlet() : nullptr};
    self.has_first = true;
  } else if (!add_entry(self, scope)) {
    return nullptr;
  }
  return Py_NewRef(object);
}

// If only the with statement holds the object, it is about to go, and its arguments with it.
RECFN_DETAIL_INLINE bool outlives_statement(PyObject* object) {
#if PY_VERSION_HEX >= 0x030E0000
  // The statement may have borrowed a local variable's reference, which the count does not show.
  return PyUnstable_Object_IsUniqueReferencedTemporary(object) == 0;
#else
  return Py_REFCNT(object) > 1;
#endif
}

RECFN_DETAIL_INLINE PyObject* leave(PyObject* object, PyObject* const* exception,
                                    Py_ssize_t count) {
  PyObject* raised = count > 0 ? exception[0] : Py_None;
  auto& self = as<ScopeObject>(object);
  if (RECFN_DETAIL_UNLIKELY(self.later != nullptr && !self.later->empty())) {
    if (!close_callers_entry(self, raised)) return nullptr;
  } else if (std::exchange(self.has_first, false)) {
    mark_if_raised(self.first.scope, raised);
    close_scope(self.first.scope);
  }
  if (self.label.args != nullptr && outlives_statement(object) && !let_go_of_args(self))
    return nullptr;
  Py_RETURN_NONE;
}

using Action = PyObject*(PyObject* scope, PyObject* const* arguments, Py_ssize_t count);

// For `async with`. The statement's own frame makes this call, which its await then finds done.
template <Action& Act>
PyObject* awaitable(PyObject* scope, PyObject* const* arguments, Py_ssize_t count) {
  const Reference result(Act(scope, arguments, count));
  return result ? call(hooks.ready, result.get()) : nullptr;
}

template <Action& Act>
PyObject* call_bound(PyObject* method, PyObject* const* arguments, std::size_t count, PyObject*) {
  return Act(as<MethodObject>(method).scope, arguments, PyVectorcall_NARGS(count));
}

template <Action& Act>
PyObject* call_unbound(PyObject*, PyObject* const* arguments, std::size_t count, PyObject*) {
  if (PyVectorcall_NARGS(count) == 0 || !Py_IS_TYPE(arguments[0], scope_type)) {
    return refuse("the first argument must be a RecordFunction");
  }
  return Act(arguments[0], arguments + 1, PyVectorcall_NARGS(count) - 1);
}

PyObject* bind_method(PyObject* unbound, PyObject* scope, PyObject*) {
  if (scope == nullptr) return Py_NewRef(unbound);
  if (!Py_IS_TYPE(scope, scope_type)) return refuse("only a RecordFunction has this method");
  PyObject* object = spare_methods.take();
  if (object == nullptr)
    object = reinterpret_cast<PyObject*>(PyObject_New(MethodObject, bound_type));
  if (object == nullptr) return nullptr;
  as<MethodObject>(object).call = as<MethodObject>(unbound).call_when_bound;
  as<MethodObject>(object).scope = Py_NewRef(scope);
  return object;
}

void destroy_bound(PyObject* object) {
  Py_DECREF(as<MethodObject>(object).scope);
  if (spare_methods.keep(object)) return;
  PyObject_Free(object);
  Py_DECREF(bound_type);
}

template <Action& Act>
bool add_method(const char* name) {
  const Reference method(PyType_GenericAlloc(unbound_type, 0));
  if (!method) return false;
  as<MethodObject>(method.get()).call = call_unbound<Act>;
  as<MethodObject>(method.get()).call_when_bound = call_bound<Act>;
  return PyObject_SetAttrString(reinterpret_cast<PyObject*>(scope_type), name, method.get()) == 0;
}

PyObject* decorate(PyObject* object, PyObject* arguments, PyObject* keywords) {
  if (PyTuple_Size(arguments) != 1 || (keywords != nullptr && PyDict_Size(keywords) != 0)) {
    return refuse("as a decorator, record_function takes one function");
  }
  return call(hooks.decorate, object, PyTuple_GetItem(arguments, 0));
}

PyObject* output(PyObject* object, PyObject* const* arguments, Py_ssize_t count) try {
  if (count != 2 || !PyUnicode_Check(arguments[0]))
    return refuse("output() takes a str and a value");
  if (!anything_observes()) Py_RETURN_NONE;
  const void* caller = nullptr;
  if (!find_resumable_caller(caller)) return nullptr;
  const auto wanting_frame = [&]() -> recfn_frame* {
    const Entry* entry = find_entry(as<ScopeObject>(object), caller);
    recfn_frame* frame = entry != nullptr ? entry->scope.frame : nullptr;
    return frame != nullptr && recfn_wants_outputs(frame) != 0 ? frame : nullptr;
  };
  if (wanting_frame() == nullptr) Py_RETURN_NONE;
  const Reference pair(Py_BuildValue("{OO}", arguments[0], arguments[1]));
  Inputs values;
  if (!pair || !values.read(pair.get())) return nullptr;
  // Reading the value may have run code that ended the scope.
  if (recfn_frame* frame = wanting_frame(); frame != nullptr && values.size() == 1) {
    recfn_add_output(frame, Value(values.data()->key).abi(), values.data()->value.abi());
  }
  Py_RETURN_NONE;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* for_function(PyObject* object, PyObject* arguments) try {
  PyObject* function = nullptr;
  PyObject* file = nullptr;
  unsigned line = 0;
  if (!PyArg_ParseTuple(arguments, "UUI", &function, &file, &line)) return nullptr;
  auto& self = as<ScopeObject>(object);
  if (self.label.args != nullptr && !let_go_of_args(self)) return nullptr;
  Label label = self.label;
  if (label.name == nullptr) label.name = function;
  label.site =
      reserve_site(label.name, label.category, {Utf8(file).view(), Utf8(function).view(), line});
  return new_scope(label);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* describe_scope(PyObject* object) {
  PyObject* name = as<ScopeObject>(object).label.name;
  return name != nullptr ? PyUnicode_FromFormat("recfn.record_function(%R)", name)
                         : PyUnicode_FromString("recfn.record_function()");
}

// Copies and pickles are closed, so that an object that keeps a scope can be copied too.
PyObject* reduce_scope(PyObject* object, PyObject*) {
  const Label& label = as<ScopeObject>(object).label;
  const Reference package(PyImport_ImportModule("recfn._decorator"));
  if (!package) return nullptr;
  const auto or_none = [](PyObject* part) { return part != nullptr ? part : Py_None; };
  const Location place = label.site != nullptr ? location_of(*label.site) : Location{};
  return Py_BuildValue("N(OOONNI)", PyObject_GetAttrString(package.get(), "rebuild"),
                       or_none(label.name), or_none(label.args), or_none(label.category),
                       new_str(place.function), new_str(place.file), place.line);
}

// Also serves @record_function, and @record_function() without a name.
RECFN_DETAIL_NOINLINE PyObject* record_function_in_full(const FastCall& given) {
  Label label;
  if (!given.unpack(label)) return nullptr;
  PyObject* function = label.name;
  if (function != nullptr && (PyUnicode_Check(function) ||
                              !(PyCallable_Check(function) || Py_TYPE(function)->tp_descr_get))) {
    return given.check(label) ? new_scope(label) : nullptr;
  }
  const Reference placeholder(PyUnicode_FromString(""));
  label.name = placeholder.get();
  if (!placeholder || !given.check(label)) return nullptr;
  label.name = nullptr;
  Reference scope(new_scope(label));
  return scope && function ? call(hooks.decorate, scope.get(), function) : scope.release();
}

PyObject* record_function(PyObject*, PyObject* const* arguments, Py_ssize_t count,
                          PyObject* keywords) {
  if (RECFN_DETAIL_LIKELY(count == 1 && keywords == nullptr && PyUnicode_Check(arguments[0]))) {
    return new_scope({arguments[0], nullptr, nullptr, nullptr});
  }
  return record_function_in_full({"record_function", arguments, count, keywords});
}

bool make_types() {
  static PyMethodDef methods[] = {{"output", as_method(output), METH_FASTCALL,
                                   "output($self, key, value, /)\n--\n\nGives the open scope a "
                                   "result, if an observer wants it."},
                                  {"_for_function", for_function, METH_VARARGS, nullptr},
                                  {"__reduce__", reduce_scope, METH_NOARGS, nullptr},
                                  {}};
  PyType_Slot scope_slots[] = {
      {Py_tp_doc, const_cast<char*>("A context manager and a decorator; see record_function().")},
      {Py_tp_dealloc, as_slot(destroy_scope)},
      {Py_tp_traverse, as_slot(traverse_scope)},
      {Py_tp_call, as_slot(decorate)},
      {Py_tp_repr, as_slot(describe_scope)},
      {Py_tp_methods, methods},
      {}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(MethodObject, call), READONLY, nullptr}, {}};
  PyType_Slot unbound_slots[] = {{Py_tp_descr_get, as_slot(bind_method)},
                                 {Py_tp_call, as_slot(PyVectorcall_Call)},
                                 {Py_tp_members, members},
                                 {}};
  PyType_Slot bound_slots[] = {{Py_tp_dealloc, as_slot(destroy_bound)},
                               {Py_tp_call, as_slot(PyVectorcall_Call)},
                               {Py_tp_members, members},
                               {}};
  constexpr unsigned long method_flags =
      Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL;

  scope_type = new_type("recfn.RecordFunction", sizeof(ScopeObject),
                        Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC, scope_slots);
  if (scope_type == nullptr) return false;
  unbound_type = new_type("recfn._core.method", sizeof(MethodObject),
                          method_flags | Py_TPFLAGS_METHOD_DESCRIPTOR, unbound_slots);
  if (unbound_type == nullptr) return false;
  bound_type =
      new_type("recfn._core.bound_method", sizeof(MethodObject), method_flags, bound_slots);
  return bound_type != nullptr;
}

}  // namespace

const Label* label_of(PyObject* scope) {
  if (Py_IS_TYPE(scope, scope_type) && as<ScopeObject>(scope).label.name != nullptr) {
    return &as<ScopeObject>(scope).label;
  }
  refuse("expected a RecordFunction that has a name");
  return nullptr;
}

bool add_record_function(PyObject* module) {
  static PyMethodDef functions[] = {
      {"record_function", as_method(record_function), METH_FASTCALL | METH_KEYWORDS,
       "record_function(name=..., args=None, *, category=None)\n--\n\n"
       "A scope, as a context manager or a decorator. A decorator needs no name.\n\n"
       "args is a mapping, which is read only if an observer wants inputs. The result may be\n"
       "kept, and entered from any number of threads and tasks at once."},
      {}};
  return make_types() && add_method<enter>("__enter__") && add_method<leave>("__exit__") &&
         add_method<awaitable<enter>>("__aenter__") && add_method<awaitable<leave>>("__aexit__") &&
         PyModule_AddType(module, scope_type) == 0 && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace python
RECFN_NAMESPACE_END
