"""Has the results that RECFN asks for written where Python ends without the C library's exit()."""

import functools
import os
import sys
from typing import Any, NoReturn

from . import _core
from ._after_import import after_import


def install() -> None:
    if not _core.has_results():
        return
    # As the library does where it is loaded with the program: tells children who has the files.
    options = os.environ.get("RECFN", "")
    if os.environ.get("RECFN_FIRST_PROCESS", "").partition("-")[2] != options:
        os.environ["RECFN_FIRST_PROCESS"] = f"{os.getpid()}-{options}"

    exit_at_once = os._exit

    # It is how the forked workers of multiprocessing, and of most other pools, come to their end.
    @functools.wraps(exit_at_once)
    def exit_with_results(status: int) -> NoReturn:
        if isinstance(status, int):
            _core.write_results()
        exit_at_once(status)

    exit_with_results.__module__ = "os"  # Where pickle looks for it.
    os._exit = exit_with_results
    after_import("torch.utils.data._utils.signal_handling", _keep_results_of_loader_workers)


def _keep_results_of_loader_workers(signal_handling: Any) -> None:
    """Python sends SIGTERM to the workers that are still alive when the main program ends."""
    set_handlers = getattr(signal_handling, "_set_worker_signal_handlers", None)
    if set_handlers is None:
        return

    def set_handlers_that_write_results() -> None:
        set_handlers()
        _core.write_results_before_sigterm_handler()

    signal_handling._set_worker_signal_handlers = set_handlers_that_write_results


def at_exit() -> None:
    """After an uncaught KeyboardInterrupt, Python goes on to kill itself with SIGINT."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        _core.write_results()
