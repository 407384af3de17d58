// An async scope is never on a thread's stack, so by itself it is nobody's parent. A context
// variable makes it one: it holds a Context inside the scope, asyncio hands it on to the tasks that
// the block starts, and the outermost scope that such a task opens puts it in effect.
#include "python/scope.hpp"

#include <recfn/errors.hpp>
#include <recfn/thread.hpp>
#include <recfn/uncounted_allocations.hpp>

#include <memory>
#include <new>

#include "python/greenlets.hpp"
#include "python/inputs.hpp"
#include "python/sites.hpp"
#include "python/suspension.hpp"

RECFN_NAMESPACE_BEGIN
namespace python {

struct Extras {
  std::optional<ContextInEffect> context;
  AsyncRecordFunction async;
  bool is_async = false;
  // What the context variable was set to, and how to undo that.
  Reference task;
  Reference token;
};

namespace {

struct TaskContext {
  Context context;
  std::uint64_t serial;
};

PyObject* task_variable = nullptr;
std::size_t live_task_contexts = 0;
std::uint64_t last_task_serial = 0;

struct PythonThread {
  std::uint64_t named_in_epoch;
  std::uint64_t task_in_effect;
};
thread_local PythonThread python_thread;

TaskContext* task_in(PyObject* capsule) noexcept {
  return static_cast<TaskContext*>(PyCapsule_GetPointer(capsule, nullptr));
}

const TaskContext* running_task() noexcept {
  PyObject* capsule = nullptr;
  if (live_task_contexts == 0 || PyContextVar_Get(task_variable, nullptr, &capsule) < 0) {
    return nullptr;
  }
  const Reference held(capsule);
  return capsule != nullptr && PyCapsule_IsValid(capsule, nullptr) ? task_in(capsule) : nullptr;
}

const TaskContext* task_to_put_in_effect() noexcept {
  const TaskContext* task = running_task();
  return task != nullptr && task->serial != python_thread.task_in_effect ? task : nullptr;
}

std::unique_ptr<Extras> make_extras() {
  const UncountedAllocations not_counted;
  return std::make_unique<Extras>();
}

bool make_parent_of_task(Extras& extras) {
  const UncountedAllocations not_counted;
  auto task =
      std::make_unique<TaskContext>(TaskContext{Context::inside(extras.async), ++last_task_serial});
  extras.task = Reference(PyCapsule_New(task.get(), nullptr, [](PyObject* capsule) {
    delete task_in(capsule);
    --live_task_contexts;
  }));
  if (!extras.task) return false;
  static_cast<void>(task.release());
  ++live_task_contexts;
  extras.token = Reference(PyContextVar_Set(task_variable, extras.task.get()));
  return static_cast<bool>(extras.token);
}

RECFN_DETAIL_NOINLINE bool tell_thread_name() {
  if (is_exiting()) return true;
  const Reference name(call(hooks.thread_name));
  if (name && PyUnicode_Check(name.get())) set_thread_name(Utf8(name.get()).view());
  return static_cast<bool>(name);
}

// Asks for its name again whenever an observer has come or gone, as the thread may have been
// renamed.
RECFN_DETAIL_INLINE bool prepare_thread() {
  const std::uint64_t epoch = recfn_epoch();
  return (std::exchange(python_thread.named_in_epoch, epoch) == epoch || tell_thread_name()) &&
         follow_greenlets();
}

// Carries a Python exception out of a guard, whose scope then never starts.
struct InputsFailed {};

// `begin` takes what RuntimeSite::begin does.
template <class Begin>
RECFN_DETAIL_NOINLINE bool begin_in_steps(const Label& label, Begin begin) try {
  // Another thread may replace the label's arguments.
  const Reference args(Py_XNewRef(label.args));
  std::optional<Inputs> inputs;
  const auto get_inputs = [&] {
    if (!args) return Arguments();
    if (!inputs.emplace().read(args.get())) throw InputsFailed();
    return Arguments(inputs->data(), inputs->size());
  };
  begin(get_inputs, Utf8(label.name).view());
  return true;
} catch (InputsFailed) {
  return false;
}

template <class Begin>
RECFN_DETAIL_INLINE bool begin_at_site(const Label& label, Begin begin) {
  const RuntimeSite& site = label.site ? *label.site : find_site(label.name, label.category);
  if (RECFN_DETAIL_LIKELY(label.args == nullptr && !site.has_dynamic_name())) {
    begin(site);
    return true;
  }
  return begin_in_steps(label, [&](auto... rest) { begin(site, rest...); });
}

RECFN_DETAIL_INLINE bool begin_scope(const Label& label, OpenScope& scope) {
  return begin_at_site(label, [&](const RuntimeSite& site, auto... rest) {
    scope.frame = site.begin(rest...).release();
  });
}

RECFN_DETAIL_NOINLINE bool open_async(const Label& label, Suspension suspension, OpenScope& scope) {
  if (suspension == Suspension::error) return false;
  recfn_frame* frame = nullptr;
  const auto begin = [&](const RuntimeSite& site, auto... rest) {
    frame = site.begin_async(rest...).release();
  };
  if (!begin_at_site(label, begin)) return false;
  if (frame == nullptr) return true;
  auto ended_on_failure = AsyncRecordFunction(frame);
  auto extras = make_extras();
  extras->async = std::move(ended_on_failure);
  extras->is_async = true;
  if (suspension == Suspension::in_task && !make_parent_of_task(*extras)) return false;
  scope = {frame, extras.release()};
  return true;
}

// The caller of a function that defers its work is not inside that work, as with a generator.
RECFN_DETAIL_INLINE Suspension suspension_of(Extent extent) {
  if (extent == Extent::block) return suspension_of_caller();
  return extent == Extent::call ? Suspension::never : Suspension::in_generator;
}

RECFN_DETAIL_INLINE bool open_outside_task(const Label& label, Extent extent, OpenScope& scope) {
  const Suspension suspension = suspension_of(extent);
  return suspension == Suspension::never ? begin_scope(label, scope)
                                         : open_async(label, suspension, scope);
}

// The context goes first, since it decides which observers are due.
RECFN_DETAIL_NOINLINE bool open_in_task(const TaskContext& task, const Label& label, Extent extent,
                                        OpenScope& scope) {
  const Suspension suspension = suspension_of(extent);
  if (suspension == Suspension::error) return false;
  auto extras = make_extras();
  extras->context.emplace(task.context);
  if (suspension != Suspension::never) return open_async(label, suspension, scope);
  if (!begin_scope(label, scope)) return false;
  scope.extras = extras.release();
  return true;
}

bool no_memory() noexcept {
  PyErr_NoMemory();
  return false;
}

template <class Begin>
bool emit(Begin begin_event) try {
  if (!prepare_thread()) return false;
  std::optional<ContextInEffect> context;
  if (const TaskContext* task = task_to_put_in_effect()) context.emplace(task->context);
  return begin_event();
} catch (const std::bad_alloc&) {
  return no_memory();
}

// The library has no counter with a dynamic name.
const RuntimeSite* counter_site(const Label& label) {
  const RuntimeSite* site = &find_site(label.name, label.category);
  if (site->has_dynamic_name()) site = reserve_site(label.name, label.category, {});
  static bool reported = false;
  if (site == nullptr && !std::exchange(reported, true)) {
    report_error("a counter is not observed: Python has used too many different names");
  }
  return site;
}

}  // namespace

bool open_observed_scope(const Label& label, Extent extent, OpenScope& scope) try {
  if (!prepare_thread()) return false;
  if (RECFN_DETAIL_UNLIKELY(live_task_contexts != 0)) {
    if (const TaskContext* task = task_to_put_in_effect()) {
      return open_in_task(*task, label, extent, scope);
    }
  }
  return open_outside_task(label, extent, scope);
} catch (const std::bad_alloc&) {
  return no_memory();
}

void close_with_extras(OpenScope scope) {
  const std::unique_ptr<Extras> extras(scope.extras);
  if (!extras->is_async) return RecordFunction(scope.frame).end();
  extras->async.end();
  if (!extras->token) return;
  const SavedError saved;
  // This fails in another task than the one that set it, which then has nothing to undo.
  if (running_task() == task_in(extras->task.get())) {
    PyContextVar_Reset(task_variable, extras->token.get());
  }
}

bool enter_deferred_scope(OpenScope scope) try {
  const Suspension suspension = suspension_of_caller();
  if (suspension == Suspension::error) return false;
  return suspension != Suspension::in_task || !scope || make_parent_of_task(*scope.extras);
} catch (const std::bad_alloc&) {
  return no_memory();
}

bool emit_instant(const Label& label) {
  return emit([&] {
    return begin_at_site(label,
                         [](const RuntimeSite& site, auto... rest) { site.instant(rest...); });
  });
}

bool emit_counter(const Label& label, double value) {
  return emit([&] {
    if (const RuntimeSite* site = counter_site(label)) site->count(value);
    return true;
  });
}

void swap_task_in_effect(std::uint64_t& other) noexcept {
  std::swap(python_thread.task_in_effect, other);
}

ContextInEffect::ContextInEffect(const Context& context) noexcept
    : guard_(context), in_effect_(&python_thread.task_in_effect), before_(*in_effect_) {
  if (const TaskContext* task = running_task()) *in_effect_ = task->serial;
}

ContextInEffect::~ContextInEffect() {
  if (in_effect_ == &python_thread.task_in_effect) *in_effect_ = before_;
}

Context current_context() noexcept {
  const TaskContext* task = task_to_put_in_effect();
  return task != nullptr ? task->context : Context::current();
}

bool prepare_scopes() noexcept {
  task_variable = PyContextVar_New("recfn.task", nullptr);
  return task_variable != nullptr;
}

}  // namespace python
RECFN_NAMESPACE_END
