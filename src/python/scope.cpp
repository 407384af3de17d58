// An async scope is never on a thread's stack, so by itself it is nobody's parent. A context
// variable makes it one: it holds a Context inside the scope, asyncio hands it on to the tasks that
// the block starts, and the outermost scope that such a task opens puts it in effect.
#include "python/scope.hpp"

#include <recfn/errors.hpp>
#include <recfn/thread.hpp>

#include <memory>
#include <new>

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

bool make_parent_of_task(Extras& extras) {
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

// Asks again whenever an observer has come or gone, as the thread may have been renamed.
RECFN_DETAIL_INLINE bool name_thread() {
  const std::uint64_t epoch = detail::global_word.epoch.load(std::memory_order_relaxed);
  return std::exchange(python_thread.named_in_epoch, epoch) == epoch || tell_thread_name();
}

RECFN_DETAIL_NOINLINE bool begin_in_steps(const Label& label, const Sites& sites, Kind kind,
                                          detail::Frame*& frame) {
  const auto first_step = sites.is_dynamic() ? detail::hold : detail::begin_or_hold;
  detail::Opened opened = first_step(detail::thread_words, sites.of(kind), sites.function());
  if (opened == 0 && sites.is_dynamic()) {
    const Utf8 name(label.name);
    opened = label.args != nullptr ? detail::Held().name_or_hold(name.view())
                                   : detail::Held().name(name.view());
  }
  if (opened == 0 && label.args != nullptr) {
    detail::Held held;
    const Reference args(Py_NewRef(label.args));  // Another thread may replace the label's.
    Inputs inputs;
    if (!inputs.read(args.get())) return false;
    opened = held.start(inputs.data(), inputs.size());
  }
  frame = detail::to_frame(opened);
  return true;
}

RECFN_DETAIL_INLINE bool begin(const Label& label, Kind kind, detail::Frame*& frame) {
  const Sites& sites = label.sites ? *label.sites : find_sites(label.name, label.category);
  if (label.args != nullptr || sites.is_dynamic()) return begin_in_steps(label, sites, kind, frame);
  frame = kind == Kind::scope
              ? detail::begin_scope(detail::thread_words, sites.of(kind), sites.function())
              : detail::begin_any(detail::thread_words, sites.of(kind), sites.function());
  return true;
}

RECFN_DETAIL_NOINLINE bool open_async(const Label& label, Suspension suspension, OpenScope& scope) {
  if (suspension == Suspension::error) return false;
  auto extras = std::make_unique<Extras>();
  detail::Frame* frame = nullptr;
  if (!begin(label, Kind::async, frame)) return false;
  if (frame == nullptr) return true;
  extras->async = AsyncRecordFunction(frame);
  extras->is_async = true;
  if (suspension == Suspension::in_task && !make_parent_of_task(*extras)) return false;
  scope = {frame, extras.release()};
  return true;
}

// A scope that can be suspended may outlast a skipped tree, and so has to learn that it is in one.
RECFN_DETAIL_INLINE bool open_if_due(const Label& label, Extent extent, OpenScope& scope) {
  const bool due = detail::due();
  if (!due && !detail::thread_words.parked) return true;
  if (!name_thread()) return false;
  const Suspension suspension =
      extent == Extent::block ? suspension_of_caller() : Suspension::never;
  if (suspension != Suspension::never) return open_async(label, suspension, scope);
  return !due || begin(label, Kind::scope, scope.frame);
}

// The context goes first, since it decides which observers are due.
RECFN_DETAIL_NOINLINE bool open_in_task(const TaskContext& task, const Label& label, Extent extent,
                                        OpenScope& scope) {
  const Suspension suspension =
      extent == Extent::block ? suspension_of_caller() : Suspension::never;
  if (suspension == Suspension::error || !name_thread()) return false;
  auto extras = std::make_unique<Extras>();
  extras->context.emplace(task.context);
  if (suspension != Suspension::never) {
    return !(detail::due() || detail::thread_words.parked) || open_async(label, suspension, scope);
  }
  if (detail::due() && !begin(label, Kind::scope, scope.frame)) return false;
  scope.extras = extras.release();
  return true;
}

bool no_memory() noexcept {
  PyErr_NoMemory();
  return false;
}

template <class Begin>
bool emit(Begin begin_event) try {
  std::optional<ContextInEffect> context;
  if (const TaskContext* task = task_to_put_in_effect()) context.emplace(task->context);
  if (!detail::due()) return true;
  detail::Frame* frame = nullptr;
  if (!name_thread() || !begin_event(frame)) return false;
  RecordFunction(frame).end();
  return true;
} catch (const std::bad_alloc&) {
  return no_memory();
}

// The library has no counter with a dynamic name.
const Sites* counter_sites(const Label& label) {
  const Sites* sites = &find_sites(label.name, label.category);
  if (sites->is_dynamic()) sites = reserve_sites(label.name, label.category, {});
  static bool reported = false;
  if (sites == nullptr && !std::exchange(reported, true)) {
    report_error("a counter goes unobserved: Python has used too many different names");
  }
  return sites;
}

}  // namespace

bool open_observed_scope(const Label& label, Extent extent, OpenScope& scope) try {
  if (RECFN_DETAIL_UNLIKELY(live_task_contexts != 0)) {
    if (const TaskContext* task = task_to_put_in_effect()) {
      return open_in_task(*task, label, extent, scope);
    }
  }
  return open_if_due(label, extent, scope);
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

bool emit_instant(const Label& label) {
  return emit([&](detail::Frame*& frame) { return begin(label, Kind::instant, frame); });
}

bool emit_counter(const Label& label, double value) {
  return emit([&](detail::Frame*& frame) {
    const Sites* sites = counter_sites(label);
    if (sites == nullptr) return true;
    const detail::Opened opened =
        detail::hold(detail::thread_words, sites->of(Kind::counter), sites->function());
    frame = detail::to_frame(opened != 0 ? opened : detail::Held().count(value));
    return true;
  });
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
