"""Observers written in Python, contexts, and the switches that govern all scopes."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, ParamSpec, TypeVar

from . import _core
from ._core import Call
from ._live import Live
from ._values import patterns

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Observer:
    """A pair of callbacks, and which calls they are for.

    `start(call)` may return anything, and `end(call, state)` gets that. Either may be None. They
    run on the scope's thread, also for C++ scopes, with the GIL. Filters and sampling are applied
    in C++, without it. An exception is counted, and reported once.
    """

    start: Callable[[Call], Any] | None = None
    end: Callable[[Call, Any], object] | None = None
    _: KW_ONLY
    sampling: float = 1
    """Takes each call with this probability. The three forms of sampling multiply."""
    sampling_roots: float = 1
    """Takes each outermost scope with this probability, and with it all that is under it."""
    sampling_sites: float | None = None
    """Gives each site a rate of its own, at first this one; see `ObserverHandle.set_site_rate`."""
    categories: str | Iterable[str] = ()
    """Patterns with `*` and `?`. None at all means every call."""
    names: str | Iterable[str] = ()
    exclude: str | Iterable[str] = ()
    """Patterns of names to leave out, whatever the two above say."""
    exclude_categories: str | Iterable[str] = ()
    needs_inputs: bool = False
    needs_outputs: bool = False
    needs_ids: bool = False
    needs_instants: bool = False
    needs_counters: bool = False

    def __post_init__(self) -> None:
        for name in ("categories", "names", "exclude", "exclude_categories"):
            object.__setattr__(self, name, patterns(getattr(self, name), name))


class ObserverHandle(Live):
    """An observer stays until `remove()`, or the end of a with statement on its handle."""

    def __init__(self, native: _core.Registration) -> None:
        self._native = native

    def __bool__(self) -> bool:
        """Whether the observer is registered, enabled or not."""
        return bool(self._native)

    def disable(self) -> None:
        """Stops new starts. Scopes that are open still get their ends."""
        self._native.disable()

    def enable(self) -> None:
        self._native.enable()

    def drain(self, timeout: float) -> bool:
        """Disables, waits that many seconds for the ends of open scopes, and says if all came."""
        return self._native.drain(timeout)

    def remove(self) -> bool:
        """Waits for callbacks in flight, so hold no lock that they take. Open scopes lose their
        ends. Inside a callback it only stops new ones, and returns False."""
        return self._native.remove()

    def set_site_rate(self, site_id: int, rate: float) -> None:
        """Sets the rate of one `Call.site_id`, for an observer with `sampling_sites`."""
        self._native.set_site_rate(site_id, rate)

    def __enter__(self) -> "ObserverHandle":
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def _add(observer: Observer, everywhere: bool) -> ObserverHandle:
    if not isinstance(observer, Observer):
        raise TypeError(f"recfn: expected an Observer, not {type(observer).__name__}")
    return ObserverHandle(_core.Registration(vars(observer), everywhere))


def add_global_observer(observer: Observer) -> ObserverHandle:
    """Observes every thread."""
    return _add(observer, everywhere=True)


def add_thread_observer(observer: Observer) -> ObserverHandle:
    """Observes the calling thread, and what it runs elsewhere through `with_context`."""
    return _add(observer, everywhere=False)


def with_context(task: Callable[P, R]) -> Callable[P, R]:
    """Wraps a function so that on any thread it runs under the scope that is open now, in its
    sampled tree, and seen by this thread's observers."""
    if not callable(task):
        raise TypeError(f"recfn: the task must be callable, not {type(task).__name__}")
    context = _core.current_context()

    @functools.wraps(task)
    def in_context(*args: P.args, **kwargs: P.kwargs) -> R:
        return context.run(task, args, kwargs)

    return in_context


def set_enabled(on: bool) -> None:
    """Turns all scopes of the process off or on. Those that are open still get their ends."""
    _core.set_enabled(bool(on))


@contextmanager
def enabled(on: bool) -> Iterator[None]:
    """Turns the calling thread's scopes off, or on again, for a with block. Do not await in it."""
    before = _core.set_thread_enabled(bool(on))
    try:
        yield
    finally:
        _core.set_thread_enabled(before)


def seed_sampling(seed: int) -> None:
    """Makes the calling thread's draws repeatable."""
    _core.seed_sampling(operator.index(seed) % 2**64)


def set_error_handler(handler: Callable[[str], object] | None) -> None:
    """Takes the messages that have no caller to go to, on any thread. None restores stderr."""
    _core.set_error_handler({"handler": handler})


@dataclass(frozen=True, slots=True)
class Diagnostics:
    """Counts since the process began. Only the first of each kind goes to the error handler."""

    callback_exceptions: int
    lost_scopes: int
    lost_contexts: int
    truncated_outputs: int
    misplaced_ends: int


def diagnostics() -> Diagnostics:
    return Diagnostics(*_core.diagnostics())
