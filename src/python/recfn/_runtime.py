"""Ties the native module to the life of the interpreter: import, fork and exit."""

import atexit
import os
import threading

from . import _core, _decorator, _production, _suspension, _trace, _values


def _thread_name() -> str | None:
    # For a thread that `threading` did not start, current_thread() would leave a stand-in in
    # enumerate(), which cannot be joined.
    thread = getattr(threading, "_active", {}).get(threading.get_ident())
    return thread.name if thread is not None and _trace.is_pythons_own(thread) else None


def _exit() -> None:
    try:
        _production.stop_all()
    finally:
        _core.begin_exit()


def install() -> None:
    _core.set_hooks(
        _values.check_args,
        _values.plain_args,
        _thread_name,
        _suspension.classify_call,
        _decorator.decorate,
    )
    _core.adopt_process(threading.main_thread().ident or 0)
    os.register_at_fork(after_in_child=lambda: _core.adopt_process(threading.get_ident()))
    atexit.register(_exit)
