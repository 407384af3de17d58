"""A finished recording: its events as plain data, and the files that it can be saved as."""

import threading
from dataclasses import dataclass

from . import _core, _display
from ._summary import Summary
from ._values import Path, Value, path_bytes


@dataclass(frozen=True, slots=True)
class ScopeEvent:
    """One call. Times count from the start of the recording."""

    name: str
    category: str
    begin_ns: int
    duration_ns: int
    thread_id: int
    thread: str
    parent: int | None
    """An earlier index of the same list. Async scopes have neither parents nor children."""
    depth: int
    inputs: dict[str, Value]
    outputs: dict[str, Value]
    is_async: bool
    unfinished: bool
    weight: float
    exception: bool = False
    """An exception ended it. Known only where inputs are recorded."""
    cpu_ns: int | None = None
    """This and the rest include the children. None if not measured, async or unfinished."""
    blocked_ns: int | None = None
    preempted_ns: int | None = None
    allocations: int | None = None
    allocated_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class InstantEvent:
    name: str
    category: str
    time_ns: int
    thread_id: int
    thread: str
    inputs: dict[str, Value]


@dataclass(frozen=True, slots=True)
class CounterEvent:
    name: str
    category: str
    time_ns: int
    thread_id: int
    thread: str
    value: float


class Trace:
    """What `profile` and `FlightRecorder` give. Its length is the number of scopes. Immutable."""

    dropped: int
    """Scopes that were lost for lack of memory, or at a limit."""
    duration_ns: int

    def __init__(self, native: _core.Trace) -> None:
        # This also names threads that ran only C++ scopes, or that were renamed of late.
        native.name_threads(
            {t.native_id: t.name for t in threading.enumerate() if is_pythons_own(t)}
        )
        self._adopt(native)

    @classmethod
    def _recorded_earlier(cls, native: _core.Trace) -> "Trace":
        """Its threads keep their names, whichever threads have their ids now."""
        trace = cls.__new__(cls)
        trace._adopt(native)
        return trace

    def _adopt(self, native: _core.Trace) -> None:
        self._native = native
        self._size, self.dropped, self.duration_ns = native.facts()

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, data: bytes) -> None:
        self._adopt(_core.Trace(data))

    def __deepcopy__(self, memo: object) -> "Trace":
        return self

    def __len__(self) -> int:
        return self._size

    def events(self) -> list[ScopeEvent]:
        """Each thread's scopes in the order in which they began, and then the async ones."""
        return [ScopeEvent(*fields) for fields in self._native.scopes()]

    def instants(self) -> list[InstantEvent]:
        events = (InstantEvent(*fields) for fields in self._native.instants())
        return sorted(events, key=lambda event: event.time_ns)

    def counters(self) -> list[CounterEvent]:
        events = (CounterEvent(*fields) for fields in self._native.counters())
        return sorted(events, key=lambda event: event.time_ns)

    def key_averages(
        self,
        *,
        group_by_thread: bool = False,
        group_by_inputs: bool = False,
        group_by_site: bool = False,
        group_by_process: bool = False,
    ) -> Summary:
        groups = map(bool, (group_by_thread, group_by_inputs, group_by_site, group_by_process))
        return Summary(self._native.summarize(*groups))

    def save(self, path: Path) -> None:
        """Writes .json, .json.gz, .pftrace, .folded or .html, as the extension says.

        After a failure an older file is as it was.
        """
        self._native.save(path_bytes(path))

    def export_chrome_trace(self, path: Path) -> None:
        """Writes Chrome's JSON whatever the extension, compressed if that is .gz."""
        self._native.export_chrome_trace(path_bytes(path))

    def __repr__(self) -> str:
        return f"<recfn.Trace of {len(self)} scopes, {self.dropped} dropped>"

    def _repr_html_(self) -> str:
        return _display.report(self.save)


def is_pythons_own(thread: threading.Thread) -> bool:
    """A thread that C++ started keeps the name that it was given there."""
    return type(thread).__name__ != "_DummyThread"
