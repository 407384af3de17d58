"""Ties the native module to the life of the interpreter: import, fork and exit."""

import atexit
import os
import sys
import threading
from collections.abc import Callable

from . import (
    _core,
    _decorator,
    _deferred,
    _endings,
    _function_pickles,
    _production,
    _suspension,
    _torch_compile,
    _torch_ops,
    _trace,
    _values,
)


def _thread_name() -> str | None:
    # For a thread that `threading` did not start, current_thread() would leave a stand-in in
    # enumerate(), which cannot be joined.
    thread = getattr(threading, "_active", {}).get(threading.get_ident())
    return thread.name if thread is not None and _trace.is_pythons_own(thread) else None


async def _ready(result: object) -> object:
    return result


def _exit() -> None:
    try:
        _production.stop_all()
    finally:
        _core.begin_exit()
        _endings.at_exit()


def install() -> None:
    hooks: dict[str, Callable[..., object]] = {
        "check_args": _values.check_args,
        "plain_args": _values.plain_args,
        "thread_name": _thread_name,
        "classify_call": _suspension.classify_call,
        "decorate": _decorator.decorate,
        "ready": _ready,
        "returns_deferred_work": _deferred.returns_deferred_work,
        "follow": _deferred.follow,
        "generator_manager": _deferred.GeneratorManager,
        "reduce_traced": _function_pickles.reduce_traced,
    }
    _core.set_hooks(**hooks)
    _core.adopt_process(threading.main_thread().ident or 0)
    os.register_at_fork(after_in_child=lambda: _core.adopt_process(threading.get_ident()))
    if sys.version_info >= (3, 12):
        # os.fork() warns if the process has other threads, even ours, which are safe across it.
        os.register_at_fork(before=_core.pause_threads, after_in_parent=_core.unpause_threads)
    atexit.register(_exit)
    _endings.install()
    _torch_compile.install(hooks.values())
    _torch_ops.install()
