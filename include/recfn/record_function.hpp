// Guards: all that instrumented code includes. docs/guards.md is the manual.
//
// A name is followed by optional inputs: key, value, key, value. They are evaluated only when an
// observer that fires on this very call wants them. Names and categories must be constants, except
// the name in a DYNAMIC form, which is evaluated only if an observer may fire, and then copied.
#pragma once

#include <recfn/detail/macros.hpp>

#ifdef RECFN_DISABLE
#include <recfn/detail/disabled_guards.hpp>
#else
#include <recfn/detail/guards.hpp>
#endif

/// A scope that lasts until the end of the block, named after the enclosing function.
#define RECFN_FUNCTION() RECFN_DETAIL_SCOPE(CONSTANT, "default", __func__)
#define RECFN_FUNCTION_IN(category) RECFN_DETAIL_SCOPE(CONSTANT, category, __func__)

/// A scope that lasts until the end of the block.
#define RECFN_SCOPE(...) RECFN_DETAIL_SCOPE(CONSTANT, "default", __VA_ARGS__)
#define RECFN_SCOPE_IN(category, ...) RECFN_DETAIL_SCOPE(CONSTANT, category, __VA_ARGS__)
#define RECFN_DYNAMIC_SCOPE(...) RECFN_DETAIL_SCOPE(DYNAMIC, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_SCOPE_IN(category, ...) RECFN_DETAIL_SCOPE(DYNAMIC, category, __VA_ARGS__)

/// Gives a recfn::RecordFunction, which can take outputs and end early.
#define RECFN_BEGIN(...) RECFN_DETAIL_BEGIN(RecordFunction, CONSTANT, scope, "default", __VA_ARGS__)
#define RECFN_BEGIN_IN(category, ...) \
  RECFN_DETAIL_BEGIN(RecordFunction, CONSTANT, scope, category, __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN(...) \
  RECFN_DETAIL_BEGIN(RecordFunction, DYNAMIC, scope, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN_IN(category, ...) \
  RECFN_DETAIL_BEGIN(RecordFunction, DYNAMIC, scope, category, __VA_ARGS__)

/// Gives a recfn::AsyncRecordFunction, which can also move, and end on any thread.
#define RECFN_BEGIN_ASYNC(...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, CONSTANT, async, "default", __VA_ARGS__)
#define RECFN_BEGIN_ASYNC_IN(category, ...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, CONSTANT, async, category, __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN_ASYNC(...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, DYNAMIC, async, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN_ASYNC_IN(category, ...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, DYNAMIC, async, category, __VA_ARGS__)

/// A point in time, for observers that need instants.
#define RECFN_INSTANT(...) RECFN_DETAIL_INSTANT(CONSTANT, "default", __VA_ARGS__)
#define RECFN_INSTANT_IN(category, ...) RECFN_DETAIL_INSTANT(CONSTANT, category, __VA_ARGS__)
#define RECFN_DYNAMIC_INSTANT(...) RECFN_DETAIL_INSTANT(DYNAMIC, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_INSTANT_IN(category, ...) RECFN_DETAIL_INSTANT(DYNAMIC, category, __VA_ARGS__)

/// A number's current value, for observers that need counters. It is evaluated only if one fires.
#define RECFN_COUNTER(name, value) RECFN_DETAIL_COUNTER("default", name, value)
#define RECFN_COUNTER_IN(category, name, value) RECFN_DETAIL_COUNTER(category, name, value)
