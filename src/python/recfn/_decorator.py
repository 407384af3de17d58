"""Wraps a function so that its scope covers its run, and it stays the kind of function it is."""

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from typing import Any

from ._core import RecordFunction, TracedFunction, record_function

Function = Callable[..., Any]

# A class statement makes these class methods only if they are true functions.
_IMPLICIT_CLASS_METHODS = ("__init_subclass__", "__class_getitem__")


def decorate(scope: RecordFunction, function: Any) -> Any:
    if isinstance(function, classmethod | staticmethod):
        return type(function)(decorate(scope, function.__func__))
    if isinstance(function, type) or not callable(function):
        kind = "a class" if isinstance(function, type) else type(function).__name__
        raise TypeError(f"record_function() takes a str name or a function, not {kind}")

    name = getattr(function, "__qualname__", type(function).__qualname__)
    code = getattr(inspect.unwrap(function), "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if code else ("", 0)
    scope = scope._for_function(name, file, line)

    wrapper: Function
    if _is(inspect.iscoroutinefunction, function):
        wrapper = _wrap_coroutine(scope, function)
    elif _is(inspect.isasyncgenfunction, function):
        wrapper = _wrap_async_generator(scope, function)
    elif _is(inspect.isgeneratorfunction, function):
        wrapper = _wrap_generator(scope, function)
        if code and code.co_flags & inspect.CO_ITERABLE_COROUTINE:
            wrapper = types.coroutine(wrapper)
    elif getattr(function, "__name__", None) in _IMPLICIT_CLASS_METHODS:
        wrapper = _wrap_function(scope, function)
    else:
        wrapper = TracedFunction(scope, function)
    return functools.update_wrapper(wrapper, function)


def rebuild(name: str | None, args: Mapping[str, object] | None, category: str | None) -> object:
    """Unpickles a RecordFunction."""
    if name is None:
        return record_function(args=args, category=category)
    return record_function(name, args, category=category)


def _is(kind: Callable[[object], bool], function: Function) -> bool:
    return kind(function) or kind(type(function).__call__)


def _wrap_function(scope: RecordFunction, function: Function) -> Function:
    def traced(*args: Any, **kwargs: Any) -> Any:
        with scope:
            return function(*args, **kwargs)

    return traced


def _wrap_coroutine(scope: RecordFunction, function: Function) -> Function:
    async def traced(*args: Any, **kwargs: Any) -> Any:
        with scope:
            return await function(*args, **kwargs)

    return traced


def _wrap_generator(scope: RecordFunction, function: Function) -> Function:
    def traced(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with scope:
            return (yield from function(*args, **kwargs))

    return traced


def _wrap_async_generator(scope: RecordFunction, function: Function) -> Function:
    async def traced(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with scope:
            inner = function(*args, **kwargs)
            step = _first_step(inner)
            while True:
                try:
                    # In a list, so that this frame does not hold the item while it is suspended.
                    item = [await step]
                except StopAsyncIteration:
                    return
                try:
                    step = inner.asend((yield item.pop()))
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as error:
                    step = inner.athrow(error)

    return traced


def _first_step(generator: AsyncGenerator[Any, Any]) -> Any:
    """Hides the generator from the event loop, which at shutdown would close it and its wrapper
    at the same time."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
