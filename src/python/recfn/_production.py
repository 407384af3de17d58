"""What a service leaves on: statistics under a budget, a metrics file and a flight recorder."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from . import _core, _torch_ops
from ._live import Live
from ._summary import Summary
from ._trace import Trace
from ._values import Path, path_bytes

# These work whether or not anybody holds them, so they run until they are stopped or Python exits.
_running: set["FlightRecorder | MetricsWriter"] = set()


class Statistics(Live):
    """Gathers each name's calls, times and quantiles in bounded memory, from now until `stop`.

    It also stops when nothing refers to it any more, and at the end of a with statement.
    `overhead_budget`, such as 0.01, is the share of the time that measuring may add; it is met by
    sampling or muting the hot names. The filters, sampling, `cpu`, `allocations` and `torch_ops`
    are as for `profile`.
    """

    def __init__(
        self,
        *,
        overhead_budget: float = 0,
        torch_ops: bool = False,
        categories: str | Iterable[str] = (),
        names: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        exclude_categories: str | Iterable[str] = (),
        sampling: float = 1,
        sampling_roots: float = 1,
        cpu: bool = False,
        allocations: bool = False,
        memory_limit: int | None = None,
        max_dynamic_names: int = 1000,
        max_paths: int = 10000,
        group_by_site: bool = False,
    ) -> None:
        if torch_ops:
            _torch_ops.connect_torch_ops()
        self._native = _core.Statistics(
            {
                "torch_ops": torch_ops,
                "overhead_budget": overhead_budget,
                "categories": categories,
                "names": names,
                "exclude": exclude,
                "exclude_categories": exclude_categories,
                "sampling": sampling,
                "sampling_roots": sampling_roots,
                "cpu": cpu,
                "allocations": allocations,
                "memory_limit": memory_limit,
                "max_dynamic_names": max_dynamic_names,
                "max_paths": max_paths,
                "group_by_site": group_by_site,
            }
        )

    def snapshot(self) -> Summary:
        """The calls that ended since the start or the last reset. Other threads go on."""
        return Summary(self._native.snapshot())

    def reset(self) -> Summary:
        """Takes a snapshot and starts from zero, so that each call is in exactly one summary."""
        return Summary(self._native.reset())

    def stop(self) -> Summary:
        """Later snapshots give the same figures."""
        return Summary(self._native.stop())

    def __enter__(self) -> "Statistics":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _repr_html_(self) -> str:
        return self.snapshot()._repr_html_()


class MetricsWriter(Live):
    """Keeps a file of Prometheus text up to date, for a textfile collector.

    It writes at once, every `interval` seconds, and a last time when it is stopped or Python
    exits. In the path and in label values, `%p` is the process id. The other options are those
    of `Summary.to_prometheus`.
    """

    def __init__(
        self,
        statistics: Statistics,
        path: Path,
        *,
        interval: float = 15,
        prefix: str = "recfn",
        labels: Mapping[str, str] | None = None,
        buckets: Iterable[float] = (),
    ) -> None:
        if not isinstance(statistics, Statistics):
            raise TypeError(f"recfn: expected a Statistics, not {type(statistics).__name__}")
        self._statistics: Statistics | None = statistics
        self._native = _core.MetricsWriter(
            statistics._native,
            {
                "path": path_bytes(path),
                "interval": interval,
                "prefix": prefix,
                "labels": labels or {},
                "buckets": buckets,
            },
        )
        _running.add(self)

    def write(self) -> None:
        """Writes now, unless it is stopped."""
        self._native.write()

    def stop(self) -> None:
        """Writes a last time, and leaves the file in place. Harmless twice."""
        self._native.stop()
        self._statistics = None
        _running.discard(self)

    def __enter__(self) -> "MetricsWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


@dataclass(frozen=True, slots=True)
class Dump:
    """A dump that was written, or that failed."""

    path: str
    reason: str
    error: OSError | None


@dataclass(frozen=True, slots=True)
class DumpCounts:
    written: int
    failed: int
    suppressed: int
    """Turned away by the limits on dumps, or because 16 were waiting."""


class FlightRecorder(Live):
    """Keeps each thread's latest events in fixed memory, until it is stopped or Python exits.

    It dumps them to `dump_path` (`%p` is the process id, `%n` the dump's number) on `dump()`, when
    a scope whose name matches a key of `slow_scopes` runs for longer than that many seconds, on
    `dump_signal`, and on a crash if `dump_on_crash`. The recorder's own thread writes the dumps,
    without the GIL, and then calls `on_dump`. It is under whatever `overhead_budget` the process
    has, unless it is given one, or 0 for none. `dump_size` bounds the bytes that a dump takes from
    the rings; 0 is the default bound. The other options are as for `profile`.
    """

    def __init__(
        self,
        *,
        dump_path: Path = "recfn-flight-%p-%n.json",
        slow_scopes: Mapping[str, float] | None = None,
        dump_signal: int | None = None,
        dump_on_crash: bool = False,
        min_dump_interval: float = 10,
        max_dumps: int = 10,
        on_dump: Callable[[Dump], object] | None = None,
        torch_ops: bool = False,
        record_inputs: bool = True,
        record_outputs: bool = True,
        categories: str | Iterable[str] = (),
        names: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        exclude_categories: str | Iterable[str] = (),
        sampling: float = 1,
        sampling_roots: float = 1,
        cpu: bool = False,
        allocations: bool = False,
        memory_limit: int | None = None,
        memory_per_thread: int | None = None,
        min_duration: float = 0,
        overhead_budget: float | None = None,
        dump_size: int = 0,
    ) -> None:
        if on_dump is not None and not callable(on_dump):
            raise TypeError(f"recfn: on_dump must be callable, not {type(on_dump).__name__}")
        self._on_dump = on_dump
        self._own_thread: int | None = None
        if torch_ops:
            _torch_ops.connect_torch_ops()
        self._native = _core.FlightRecorder(
            {
                "torch_ops": torch_ops,
                "dump_path": path_bytes(dump_path),
                "slow_scopes": slow_scopes or {},
                "dump_signal": dump_signal,
                "dump_on_crash": dump_on_crash,
                "min_dump_interval": min_dump_interval,
                "max_dumps": max_dumps,
                "on_dump": None if on_dump is None else self._tell_of_dump,
                "record_inputs": record_inputs,
                "record_outputs": record_outputs,
                "categories": categories,
                "names": names,
                "exclude": exclude,
                "exclude_categories": exclude_categories,
                "sampling": sampling,
                "sampling_roots": sampling_roots,
                "cpu": cpu,
                "allocations": allocations,
                "memory_limit": memory_limit,
                "memory_per_thread": memory_per_thread,
                "min_duration": min_duration,
                "dump_size": dump_size,
                "overhead_budget": overhead_budget,
            }
        )
        _running.add(self)

    def snapshot(self) -> Trace:
        """The latest events and the scopes that are open, while the threads go on."""
        return Trace(self._native.snapshot())

    def dump(self, reason: str = "requested") -> bool:
        """Asks for a dump and returns at once; False if the limits on dumps turn it away."""
        return self._native.dump(reason)

    def flush(self) -> None:
        """Looks for stuck scopes now, and waits until the dumps asked for so far are written."""
        self._refuse_inside_on_dump("flush")
        self._native.flush()

    def dump_counts(self) -> DumpCounts:
        return DumpCounts(*self._native.dump_counts())

    def stop(self) -> None:
        """Finishes a dump that was asked for. Harmless twice; other calls then raise."""
        self._refuse_inside_on_dump("stop")
        self._native.stop()
        _running.discard(self)

    def __enter__(self) -> "FlightRecorder":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _tell_of_dump(self, path: bytes, reason: str, code: int) -> None:
        assert self._on_dump is not None
        name = os.fsdecode(path)
        self._own_thread = threading.get_ident()
        try:
            error = OSError(code, os.strerror(code), name) if code else None
            self._on_dump(Dump(name, reason, error))
        finally:
            self._own_thread = None

    def _refuse_inside_on_dump(self, method: str) -> None:
        if threading.get_ident() == self._own_thread:
            raise RuntimeError(f"recfn: {method}() would wait for on_dump, which called it")


def stop_all() -> None:
    with suppress(KeyError):
        while True:
            _running.pop().stop()
