"""Work that a call leaves to its result: a coroutine, a generator, an async generator, or the
context manager that contextlib makes of one."""

import contextlib
import dis
import functools
import inspect
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import _bytecode, _wrappers
from ._core import TracedFunction
from ._wrappers import Function, Scope

GeneratorManager: Any = contextlib._GeneratorContextManagerBase

DEFERRING_KINDS = (
    inspect.iscoroutinefunction,
    inspect.isgeneratorfunction,
    inspect.isasyncgenfunction,
)

# All the functions that one of these decorators makes have the same code.
_MANAGER_DECORATORS: dict[object, Any] = {
    decorator(iter).__code__: decorator  # type: ignore[arg-type]
    for decorator in (contextlib.contextmanager, contextlib.asynccontextmanager)
}

_INNER_FUNCTIONS: dict[type, str] = {
    TracedFunction: "_traced_function",
    types.MethodType: "__func__",
    functools.partial: "func",
}

_MOST_FUNCTIONS_READ = 16


def is_kind(kind: Callable[[object], bool], function: Function) -> bool:
    return kind(function) or kind(type(function).__call__)


def manager_decorator_of(function: Function) -> Callable[[Function], Function] | None:
    """`contextmanager` or `asynccontextmanager`, if that is what made the function."""
    if type(function) is not types.FunctionType:
        return None
    return _MANAGER_DECORATORS.get(function.__code__)


def returns_deferred_work(function: Function) -> bool:
    """Whether its code shows that it returns what a call of a deferring function gives."""
    try:
        return _defers(function, set())
    except Exception:
        return False  # A program must not fail only while it is observed.


def _defers(function: Any, seen: set[object], *, only_wrappers: bool = False) -> bool:
    while type(function) in _INNER_FUNCTIONS:
        function = getattr(function, _INNER_FUNCTIONS[type(function)])
    if type(function) is not types.FunctionType:
        return False
    if any(kind(function) for kind in DEFERRING_KINDS) or manager_decorator_of(function):
        return True
    if only_wrappers and not hasattr(function, "__wrapped__"):
        return False
    if function in seen or len(seen) == _MOST_FUNCTIONS_READ:
        return False
    seen.add(function)
    code, variables = function.__code__, function.__globals__
    names = {name for name, value in _closure_of(function) if _defers(value, seen)}
    # This runs inside somebody's scope, so the search must not spread through the whole program.
    names.update(n for n in code.co_names if _defers(variables.get(n), seen, only_wrappers=True))
    return bool(names) and _bytecode.returns_call_of(code, names)


def _closure_of(function: types.FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            yield name, cell.cell_contents


def is_unstarted(work: Any) -> bool:
    """For a coroutine, a generator or an async generator."""
    if isinstance(work, types.CoroutineType):
        return inspect.getcoroutinestate(work) == inspect.CORO_CREATED
    if isinstance(work, types.GeneratorType):
        return inspect.getgeneratorstate(work) == inspect.GEN_CREATED
    if not isinstance(work, types.AsyncGeneratorType) or work.ag_frame is None:
        return False
    if sys.version_info >= (3, 12):
        return inspect.getasyncgenstate(work) == inspect.AGEN_CREATED
    place = work.ag_frame.f_lasti
    return place < 0 or dis.opname[work.ag_code.co_code[place]] == "RETURN_GENERATOR"


def follow(scope: Scope, result: Any) -> Any:
    """Gives an object of the same type and name, which runs `result` inside the scope."""
    if isinstance(result, GeneratorManager):
        result.gen = follow(scope, result.gen)
        return result
    if not is_unstarted(result):
        return result
    if isinstance(result, types.CoroutineType):
        wrapper = _wrappers.wrap_coroutine(scope, _Handover(result))
    elif isinstance(result, types.AsyncGeneratorType):
        wrapper = _wrappers.wrap_async_generator(scope, _Handover(result))
    else:
        wrapper = _wrappers.wrap_generator(scope, _Handover(result))
        if result.gi_code.co_flags & inspect.CO_ITERABLE_COROUTINE:
            wrapper = types.coroutine(wrapper)
    wrapper.__name__, wrapper.__qualname__ = result.__name__, result.__qualname__
    return wrapper()


class _Handover:
    """Holds the work until its wrapper starts. If it never does, only the wrapper is to warn that
    it was not awaited, and not even that if it was closed or cancelled."""

    def __init__(self, work: object) -> None:
        self._work = work

    def __call__(self) -> object:
        work, self._work = self._work, None
        return work

    def __del__(self, coroutine: Any = types.CoroutineType) -> None:
        if type(self._work) is coroutine:
            self._work.close()  # type: ignore[attr-defined]
