"""Has the results that RECFN asks for written where Python ends without the C library's exit()."""

import functools
import os
import sys
from typing import NoReturn

from . import _core


def install() -> None:
    if not _core.has_results():
        return
    # os.environ is a copy from before the library set this, and children are often given a copy.
    if mark := _core.getenv("RECFN_FIRST_PROCESS"):
        os.environ["RECFN_FIRST_PROCESS"] = mark

    exit_at_once = os._exit

    # It is how the forked workers of multiprocessing, and of most other pools, come to their end.
    @functools.wraps(exit_at_once)
    def exit_with_results(status: int) -> NoReturn:
        if isinstance(status, int):
            _core.write_results()
        exit_at_once(status)

    os._exit = exit_with_results


def at_exit() -> None:
    """After an uncaught KeyboardInterrupt, Python goes on to kill itself with SIGINT."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        _core.write_results()
