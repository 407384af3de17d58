"""Records a timeline, in the manner of torch.profiler."""

import threading
from collections.abc import Iterable
from typing import Any

from . import _core, _torch_ops
from ._summary import Summary
from ._trace import ScopeEvent, Trace
from ._values import Path, patterns


class profile:
    """Records the scopes of every thread, Python's and C++'s, from `start` until `stop`.

    Use it in a with statement. Any number may run at once. While it runs, its results are
    snapshots; when it is started again, the earlier recording is discarded. A deep copy or a pickle
    is a stopped profile, with what had been recorded by then.

    `categories` and `names` are patterns with `*` and `?` for what to take, and `exclude` and
    `exclude_categories` for what to leave out. `sampling` takes each call with that probability,
    and `sampling_roots` each outermost scope with all that is under it. Scopes that last less than
    `min_duration` seconds are left out. `overhead_budget` is as for `Statistics`.
    `cpu` splits each scope's time into on the CPU, blocked and preempted. `allocations` counts its
    calls of malloc, in a program that was started with `recfn run --allocations`.
    `memory_limit` is in bytes, 256 MiB by default. `this_context_only` records only the starting
    thread, and what it runs elsewhere through `with_context`. `torch_ops` also records PyTorch's
    operators; its first use with a version of PyTorch needs a C++ compiler.
    """

    def __init__(
        self,
        *,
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
        this_context_only: bool = False,
        min_duration: float = 0,
        overhead_budget: float = 0,
    ) -> None:
        self._options = {
            "torch_ops": torch_ops,
            "record_inputs": record_inputs,
            "record_outputs": record_outputs,
            "categories": patterns(categories, "categories"),
            "names": patterns(names, "names"),
            "exclude": patterns(exclude, "exclude"),
            "exclude_categories": patterns(exclude_categories, "exclude_categories"),
            "sampling": sampling,
            "sampling_roots": sampling_roots,
            "cpu": cpu,
            "allocations": allocations,
            "memory_limit": memory_limit,
            "this_context_only": this_context_only,
            "min_duration": min_duration,
            "overhead_budget": overhead_budget,
        }
        # Reentrant, since a signal handler may stop a profile.
        self._lock = threading.RLock()
        self._running: _core.Profiler | None = None
        self._trace: Trace | None = None

    def start(self) -> None:
        with self._lock:
            if self._running is not None:
                raise RuntimeError("recfn: this profile is already running")
            if self._options.setdefault("torch_ops", False):  # An older pickle lacks it.
                _torch_ops.connect_torch_ops()
            self._running = _core.Profiler(self._options)
            self._trace = None

    def stop(self) -> Trace:
        """Scopes that are still open are kept, and marked unfinished. Harmless twice."""
        with self._lock:
            if self._running is not None:
                self._trace = Trace(self._running.stop())
                self._running = None
            return self.trace

    def __enter__(self) -> "profile":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            trace = self._trace if self._running is None else self.trace
            return {**vars(self), "_lock": None, "_running": None, "_trace": trace}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def __copy__(self) -> "profile":
        """Shares a recording that is running."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    @property
    def trace(self) -> Trace:
        with self._lock:
            if self._running is not None:
                return Trace(self._running.snapshot())
            if self._trace is None:
                raise RuntimeError("recfn: this profile has not been started")
            return self._trace

    def events(self) -> list[ScopeEvent]:
        """As `Trace.events`."""
        return self.trace.events()

    def key_averages(
        self,
        *,
        group_by_thread: bool = False,
        group_by_inputs: bool = False,
        group_by_site: bool = False,
    ) -> Summary:
        """A row for each name."""
        return self.trace.key_averages(
            group_by_thread=group_by_thread,
            group_by_inputs=group_by_inputs,
            group_by_site=group_by_site,
        )

    def save(self, path: Path) -> None:
        """As `Trace.save`."""
        self.trace.save(path)

    def export_chrome_trace(self, path: Path) -> None:
        """As `Trace.export_chrome_trace`."""
        self.trace.export_chrome_trace(path)

    def _repr_html_(self) -> str | None:
        return None if self._trace is None else self._trace._repr_html_()
