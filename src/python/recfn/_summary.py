"""Statistics for each name, and the call tree, as plain data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

from . import _core, _display
from ._values import Path, path_bytes

# In the order of recfn::SortBy.
_SORT_KEYS = ("name", "calls", "total", "self", "mean", "min", "p50", "p90", "p99", "max")
# In the order of recfn::Measure.
_MEASURES = ("cpu", "blocked", "preempted", "allocations", "allocated_bytes")
# What Row and torch.profiler call them.
_SORT_ALIASES = {
    "key": "name",
    "count": "calls",
    "cpu_time_total": "total",
    "self_cpu_time_total": "self",
    "cpu_time": "mean",
    **{f"{key}_ns": key for key in _SORT_KEYS[2:]},
}


@dataclass(frozen=True, slots=True)
class Row:
    """All calls of one name. Async scopes have rows apart from synchronous ones."""

    key: str
    count: int
    total_ns: int
    """The time inside outermost calls, so recursion does not count twice."""
    self_ns: int | None
    """None for an async scope, and where children were skipped or lost."""
    mean_ns: int
    min_ns: int
    p50_ns: int
    p90_ns: int
    p99_ns: int
    max_ns: int
    category: str
    thread: str
    """Empty unless grouped by thread."""
    inputs: str
    """Empty unless grouped by inputs."""
    is_async: bool
    estimated: bool
    """Some calls were not measured, so all figures but `samples` are estimates."""
    samples: int
    sampling_rate: float
    unfinished: int
    sum_ns: int
    """The durations of all calls added up; more than `total_ns` under recursion."""
    overflow: bool
    """This row adds up the dynamic names that did not fit."""
    muted: bool = False
    """An overhead budget looked at it only briefly, so its figures are rough."""
    error: float = 0
    """Of an estimate: the total is within this share of the truth about 19 times in 20."""
    function: str = ""
    file: str = ""
    """Where the guard or the decorated function is. Empty for a with block."""
    line: int = 0
    cpu_ns: int | None = None
    """This and the rest are None unless the option `cpu` or `allocations` measured them."""
    self_cpu_ns: int | None = None
    blocked_ns: int | None = None
    self_blocked_ns: int | None = None
    preempted_ns: int | None = None
    self_preempted_ns: int | None = None
    allocations: int | None = None
    self_allocations: int | None = None
    allocated_bytes: int | None = None
    self_allocated_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class CallNode:
    """All calls that were reached by one path of names."""

    key: str
    parent: int | None
    """An earlier index of `Summary.tree`."""
    count: int
    total_ns: int
    self_ns: int | None
    thread: str
    inputs: str
    estimated: bool
    file: str = ""
    line: int = 0
    cpu_ns: int | None = None
    """This and the rest are as in Row."""
    self_cpu_ns: int | None = None
    blocked_ns: int | None = None
    self_blocked_ns: int | None = None
    preempted_ns: int | None = None
    self_preempted_ns: int | None = None
    allocations: int | None = None
    self_allocations: int | None = None
    allocated_bytes: int | None = None
    self_allocated_bytes: int | None = None


class Summary(Sequence[Row]):
    """Rows by descending total time, from `key_averages()` or from `Statistics`. Immutable."""

    duration_ns: int
    """The wall time that was observed."""
    overhead_ns: int
    """The estimated time that measuring took, or 0 if unknown."""
    dropped: int
    """Scopes that were lost, and are in no row."""
    dropped_from_tree: int
    """Calls that are in a row, but whose path did not fit in the tree."""

    def __init__(self, native: _core.Summary) -> None:
        self._native = native
        *figures, self._size = native.facts()
        self.duration_ns, self.overhead_ns, self.dropped, self.dropped_from_tree = figures

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, data: bytes) -> None:
        Summary.__init__(self, _core.Summary(data))

    def __deepcopy__(self, memo: object) -> "Summary":
        return self

    @cached_property
    def _rows_and_sums(self) -> tuple[Row, ...]:
        return tuple(Row(*fields) for fields in self._native.rows())

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return self._rows_and_sums[: self._size]

    @cached_property
    def tree(self) -> tuple[CallNode, ...]:
        """Parents come before their children. Empty where sampling hid parents."""
        return tuple(CallNode(*fields) for fields in self._native.tree())

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | Sequence[Row]:
        return self.rows[index]

    def find(self, key: str) -> Row | None:
        """The first row of that name. A short name that fits several functions gives their sum."""
        number = self._native.find(key) if isinstance(key, str) else None
        return None if number is None else self._rows_and_sums[number]

    def quantile_ns(self, row: Row | str, q: float) -> int:
        """Any quantile of a row's durations, within 1%. KeyError if there is no such row."""
        found = self.find(row) if isinstance(row, str) else row
        if found not in self._rows_and_sums:
            raise KeyError(row)
        return self._native.quantile(self._rows_and_sums.index(found), q)

    def table(
        self,
        sort_by: str = "total",
        row_limit: int | None = None,
        *,
        tree: bool = False,
        reverse: bool = False,
        locations: bool = False,
    ) -> str:
        """A table for people. `sort_by` is a column's name, or its field of Row."""
        options = _table_options(sort_by, row_limit, tree, reverse, locations)
        return _display.Text(self._native.to_table(options))

    def to_csv(
        self,
        sort_by: str = "total",
        row_limit: int | None = None,
        *,
        tree: bool = False,
        reverse: bool = False,
    ) -> str:
        return self._native.to_csv(_table_options(sort_by, row_limit, tree, reverse))

    def to_json(
        self,
        sort_by: str = "total",
        row_limit: int | None = None,
        *,
        tree: bool = False,
        reverse: bool = False,
    ) -> str:
        return self._native.to_json(_table_options(sort_by, row_limit, tree, reverse))

    def to_prometheus(
        self,
        *,
        prefix: str = "recfn",
        labels: Mapping[str, str] | None = None,
        buckets: Iterable[float] = (),
    ) -> str:
        """Prometheus's text format. `buckets` are the histogram's upper bounds, in seconds."""
        return self._native.to_prometheus(
            {"prefix": prefix, "labels": labels or {}, "buckets": buckets}
        )

    def save(self, path: Path) -> None:
        """Writes .txt, .csv, .json, .prom or .html. After a failure an older file is as it was."""
        self._native.save(path_bytes(path))

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return _display.report(self.save)


def _table_options(
    sort_by: str, row_limit: int | None, tree: bool, reverse: bool, locations: bool = False
) -> dict[str, object]:
    key = _SORT_ALIASES.get(sort_by, sort_by)
    measure = str(key).removeprefix("self_").removesuffix("_ns")
    if measure in _MEASURES:
        key = "self" if key.startswith("self_") else "total"
    if key not in _SORT_KEYS:
        known = ", ".join(_SORT_KEYS + _MEASURES)
        raise ValueError(f"recfn: sort_by must be one of {known}, not {sort_by!r}")
    return {
        "sort_by": _SORT_KEYS.index(key),
        "sort_measure": _MEASURES.index(measure) if measure in _MEASURES else None,
        "row_limit": 0 if row_limit in (None, -1) else row_limit,
        "tree": tree,
        "reverse": reverse,
        "locations": locations,
    }
