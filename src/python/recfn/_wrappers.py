"""Functions of each kind that run another of that kind inside a scope."""

import sys
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

Function = Callable[..., Any]
Scope = AbstractContextManager[object]


def wrap_function(scope: Scope, function: Function) -> Function:
    def traced(*args: Any, **kwargs: Any) -> Any:
        with scope:
            return function(*args, **kwargs)

    return traced


def wrap_coroutine(scope: Scope, function: Function) -> Function:
    async def traced(*args: Any, **kwargs: Any) -> Any:
        with scope:
            return await function(*args, **kwargs)

    return traced


def wrap_generator(scope: Scope, function: Function) -> Function:
    def traced(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with scope:
            return (yield from function(*args, **kwargs))

    return traced


def wrap_async_generator(scope: Scope, function: Function) -> Function:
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
