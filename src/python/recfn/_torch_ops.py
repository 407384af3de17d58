"""Connects PyTorch's operators, through a small library that is compiled for the user's PyTorch.

PyTorch's C++ interface changes with each release, so no wheel could hold that library.
"""

import os
import threading
from types import ModuleType

from . import _core
from ._after_import import after_import

_lock = threading.RLock()
_connected = False


def install() -> None:
    """Follows RECFN=torch_ops. There is no caller to raise to, so the program runs on."""
    os.register_at_fork(after_in_child=_forget_lock)
    if _core.wants_torch_ops():
        after_import("torch", _connect_or_report)


def connect_torch_ops() -> None:
    """Does now what the first use of `torch_ops` would, so that `recfn top --torch-ops` can attach.

    It imports PyTorch, and compiles a small library unless that is in the cache. It records
    nothing. Raises ImportError without PyTorch, and RuntimeError if the library cannot be had.
    """
    try:
        import torch
    except ImportError as error:
        raise ImportError(f"recfn: torch_ops needs PyTorch: {error}", name="torch") from error
    _connect(torch)


def _connect(torch: ModuleType) -> None:
    global _connected
    with _lock:
        if _connected:
            return
        # It imports much that other programs have no use for.
        from ._torch_library import load

        load(torch).recfn_connect_torch_ops()
        _connected = True


def _connect_or_report(torch: ModuleType) -> None:
    try:
        _connect(torch)
    except Exception as error:
        _core.report_error(str(error).removeprefix("recfn: "))


def _forget_lock() -> None:
    global _lock
    _lock = threading.RLock()
