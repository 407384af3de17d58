// Opens and closes one scope on behalf of Python code. Functions that give false have set an
// exception. All need the GIL, except close_scope() for a scope that cannot be suspended.
#pragma once

#include "python/interpreter.hpp"

#include <recfn/context.hpp>
#include <recfn/runtime_site.hpp>

#include <cstdint>
#include <optional>

RECFN_NAMESPACE_BEGIN
namespace python {

struct Extras;

/// What a scope is called, and its arguments. Owns nothing by itself.
struct Label {
  PyObject* name;
  PyObject* category;       ///< Null for the default.
  PyObject* args;           ///< Null for none.
  const RuntimeSite* site;  ///< Null if it is to be found by name.
};

/// All null unless something observes the scope.
struct OpenScope {
  recfn_frame* frame = nullptr;
  /// Only for an async scope, or a scope in an asyncio task that has one.
  Extras* extras = nullptr;

  explicit operator bool() const noexcept { return frame != nullptr || extras != nullptr; }
};

/// A `with` block may turn out to be async, and a call never is. A call together with the work that
/// it defers always is.
enum class Extent : std::uint8_t { call, block, deferred };

RECFN_DETAIL_INLINE bool anything_observes() noexcept { return recfn_epoch() != 0; }

bool open_observed_scope(const Label& label, Extent extent, OpenScope& scope);
void close_with_extras(OpenScope scope);

RECFN_DETAIL_INLINE bool open_scope(const Label& label, Extent extent, OpenScope& scope) {
  return RECFN_DETAIL_LIKELY(!anything_observes()) || open_observed_scope(label, extent, scope);
}

RECFN_DETAIL_INLINE void close_scope(OpenScope scope) {
  if (RECFN_DETAIL_UNLIKELY(scope.extras != nullptr)) return close_with_extras(scope);
  if (scope.frame != nullptr) recfn_end(scope.frame);
}

/// Before close_scope(). `type` is the exception's, or None. Closing a generator is no failure.
RECFN_DETAIL_INLINE void mark_if_raised(OpenScope scope, PyObject* type) noexcept {
  if (RECFN_DETAIL_UNLIKELY(type != Py_None) && type != PyExc_GeneratorExit &&
      scope.frame != nullptr)
    recfn_mark_exception(scope.frame);
}

/// Call from the `with` block that runs the work of an `Extent::deferred` scope. If that block
/// awaits, the scope contains what its task opens from now on.
bool enter_deferred_scope(OpenScope scope);

bool emit_instant(const Label& label);
bool emit_counter(const Label& label, double value);

/// Puts a context in effect on this thread, in place of the running asyncio task's.
class ContextInEffect {
 public:
  explicit ContextInEffect(const Context& context) noexcept;
  ~ContextInEffect();

 private:
  ContextGuard guard_;
  std::uint64_t* in_effect_;
  std::uint64_t before_;
};

/// Context::current(), with the running asyncio task's async scope taken into account.
Context current_context() noexcept;

/// Call once, at import.
bool prepare_scopes() noexcept;

}  // namespace python
RECFN_NAMESPACE_END
