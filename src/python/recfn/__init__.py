"""Scopes cheap enough to leave in, on one timeline with C++, and a benchmark timer."""

from pathlib import Path as _Path

from . import _bootstrap, _core, _runtime  # noqa: F401  # The first must come first.
from ._core import Call, RecordFunction, counter, instant, is_active, record_function, start, stop
from ._diff import Diff, RunFigures, ScopeDiff, diff
from ._measurement import (
    Compare,
    Interval,
    Measurement,
    load_measurements,
    parse_measurements,
)
from ._observers import (
    Diagnostics,
    Observer,
    ObserverHandle,
    add_global_observer,
    add_thread_observer,
    diagnostics,
    enabled,
    seed_sampling,
    set_enabled,
    set_error_handler,
    with_context,
)
from ._production import Dump, DumpCounts, FlightRecorder, MetricsWriter, Statistics
from ._profile import profile
from ._results import load, merge
from ._summary import CallNode, Row, Summary
from ._timer import PairedResult, Timer, compare_paired, serve_timers
from ._torch_ops import connect_torch_ops
from ._trace import CounterEvent, InstantEvent, ScopeEvent, Trace

__all__ = [
    "Call",
    "CallNode",
    "Compare",
    "CounterEvent",
    "Diagnostics",
    "Diff",
    "Dump",
    "DumpCounts",
    "FlightRecorder",
    "InstantEvent",
    "Interval",
    "Measurement",
    "MetricsWriter",
    "Observer",
    "ObserverHandle",
    "PairedResult",
    "RecordFunction",
    "Row",
    "RunFigures",
    "ScopeDiff",
    "ScopeEvent",
    "Statistics",
    "Summary",
    "Timer",
    "Trace",
    "add_global_observer",
    "add_thread_observer",
    "compare_paired",
    "connect_torch_ops",
    "counter",
    "diagnostics",
    "diff",
    "enabled",
    "get_cmake_dir",
    "get_include",
    "instant",
    "is_active",
    "load",
    "load_measurements",
    "merge",
    "parse_measurements",
    "profile",
    "record_function",
    "seed_sampling",
    "serve_timers",
    "set_enabled",
    "set_error_handler",
    "start",
    "stop",
    "with_context",
]

__version__ = ".".join(map(str, _core.version))


def get_include() -> str:
    """The folder that holds `recfn/record_function.hpp`, for an extension's compiler."""
    return str(_Path(_core.__file__).with_name("include"))


def get_cmake_dir() -> str:
    """The `recfn_DIR` that makes `find_package(recfn)` link this package's own library."""
    return str(next(_Path(_core.__file__).parent.glob("lib*/**/cmake/recfn")))


_runtime.install()
