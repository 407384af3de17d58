"""Reads saved results back, and joins those of several processes."""

from collections.abc import Iterable
from typing import Any, overload

from . import _core
from ._measurement import Measurement, merge_measurements
from ._summary import Summary
from ._trace import Trace
from ._values import Path, path_bytes


def load(path: Path) -> Trace | Summary:
    """Reads a .pftrace, Chrome's JSON from any producer, or a summary's .json.

    OSError names the file and the cause.
    """
    native = _core.load(path_bytes(path))
    return Summary(native) if isinstance(native, _core.Summary) else Trace._recorded_earlier(native)


@overload
def merge(results: Iterable[Measurement], /) -> list[Measurement]: ...
@overload
def merge(*, measurements: Iterable[Measurement]) -> list[Measurement]: ...
@overload
def merge(results: Iterable[Summary], /, *, group_by_process: bool = False) -> Summary: ...
@overload
def merge(results: Iterable[Trace], /) -> Trace: ...
def merge(
    measurements: Iterable[Any], *, group_by_process: bool = False
) -> list[Measurement] | Summary | Trace:
    """Adds up summaries, puts traces on one timeline, or pools the measurements of equal tasks.

    All must be of one kind. No results give an empty list.
    """
    results = list(measurements)
    kind = next(
        (kind for kind in (Summary, Trace) if results and isinstance(results[0], kind)), None
    )
    if group_by_process and results and kind is not Summary:
        raise TypeError("recfn: group_by_process is only for summaries")
    if kind is None:
        return merge_measurements(results)
    for result in results:
        if not isinstance(result, kind):
            raise TypeError(f"recfn: expected a {kind.__name__}, not {type(result).__name__}")
    natives = [result._native for result in results]
    if kind is Summary:
        return Summary(_core.merge_summaries(natives, bool(group_by_process)))
    return Trace._recorded_earlier(_core.merge_traces(natives))
