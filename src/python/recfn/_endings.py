"""Has the results that RECFN asks for written where Python ends without the C library's exit()."""

import functools
import os
import sys
from typing import NoReturn

from . import _core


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


def at_exit() -> None:
    """After an uncaught KeyboardInterrupt, Python goes on to kill itself with SIGINT."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        _core.write_results()
