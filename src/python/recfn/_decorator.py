"""Wraps a function so that its scope covers its run, and it stays the kind of function it is."""

import functools
import inspect
import types
from collections.abc import Mapping
from typing import Any

from . import _deferred, _descriptors, _wrappers
from ._core import RecordFunction, TracedFunction, record_function
from ._wrappers import Function

# A class statement makes these class methods only if they are true functions.
_IMPLICIT_CLASS_METHODS = ("__init_subclass__", "__class_getitem__")


def decorate(scope: RecordFunction, function: Any) -> Any:
    if isinstance(function, classmethod | staticmethod):
        return type(function)(decorate(scope, function.__func__))
    if isinstance(function, functools.singledispatchmethod):
        named = _for_function(scope, function.func)
        return _descriptors.wrap_dispatch(function, functools.partial(decorate, named))
    if not callable(function) and hasattr(type(function), "__get__"):
        return _descriptors.wrap_functions(function, functools.partial(decorate, scope))
    if isinstance(function, type) or not callable(function):
        kind = "a class" if isinstance(function, type) else type(function).__name__
        raise TypeError(f"record_function() takes a str name or a function, not {kind}")

    scope = _for_function(scope, function)
    wrapper: Function
    if make_manager := _deferred.manager_decorator_of(function):
        # Another decorator may have changed `__wrapped__`, but not what the function calls.
        [generator] = inspect.getclosurevars(function).nonlocals.values()
        wrapper = make_manager(decorate(scope, generator))
    elif _deferred.is_kind(inspect.iscoroutinefunction, function):
        wrapper = _wrappers.wrap_coroutine(scope, function)
    elif _deferred.is_kind(inspect.isasyncgenfunction, function):
        wrapper = _wrappers.wrap_async_generator(scope, function)
    elif _deferred.is_kind(inspect.isgeneratorfunction, function):
        wrapper = _wrappers.wrap_generator(scope, function)
        code = getattr(inspect.unwrap(function), "__code__", None)
        if code and code.co_flags & inspect.CO_ITERABLE_COROUTINE:
            wrapper = types.coroutine(wrapper)
    elif getattr(function, "__name__", None) in _IMPLICIT_CLASS_METHODS:
        wrapper = _wrappers.wrap_function(scope, function)
    else:
        wrapper = TracedFunction(scope, function)
    return functools.update_wrapper(wrapper, function)


def _for_function(scope: RecordFunction, function: Any) -> RecordFunction:
    name = getattr(function, "__qualname__", type(function).__qualname__)
    code = getattr(inspect.unwrap(function), "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if code else ("", 0)
    return scope._for_function(name, file, line)


def rebuild(
    name: str | None,
    args: Mapping[str, object] | None,
    category: str | None,
    function: str = "",
    file: str = "",
    line: int = 0,
) -> RecordFunction:
    """Unpickles a RecordFunction. Pickles hold this function's name and module."""
    if name is None:
        return record_function(args=args, category=category)
    scope = record_function(name, args, category=category)
    return scope._for_function(function, file, line) if function else scope
