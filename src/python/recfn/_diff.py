"""What changed between two runs, or two sets of runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from . import _core, _display
from ._summary import Summary
from ._trace import Trace
from ._values import Path, path_bytes

# In the order of recfn::Cause.
Cause = Literal[
    "unchanged",
    "appeared",
    "vanished",
    "more_calls",
    "fewer_calls",
    "slower_calls",
    "faster_calls",
    "more_and_slower_calls",
    "more_but_faster_calls",
    "fewer_but_slower_calls",
    "fewer_and_faster_calls",
    "unknown",
]
_CAUSES: tuple[Cause, ...] = get_args(Cause)

Runs = Summary | Trace | Iterable[Summary | Trace]


class RunFigures(NamedTuple):
    """One scope in an average run of one side. All are 0 if the side does not have it."""

    calls: float
    total_ns: int
    self_ns: int | None
    mean_ns: int
    p99_ns: int


@dataclass(frozen=True, slots=True)
class ScopeDiff:
    key: str
    cause: Cause
    before: RunFigures
    after: RunFigures
    change_ns: int
    noise_ns: int | None
    """Chance keeps `change_ns` within this 19 times in 20. None unless each side has two runs."""
    thread: str
    inputs: str
    is_async: bool
    estimated: bool


class Diff:
    """What `diff` gives. Immutable."""

    def __init__(self, before: list[Summary], after: list[Summary]) -> None:
        self._runs = before, after
        self._native = _core.diff([run._native for run in before], [run._native for run in after])

    def __reduce__(self) -> tuple[type["Diff"], tuple[list[Summary], list[Summary]]]:
        return Diff, self._runs

    @cached_property
    def rows(self) -> tuple[ScopeDiff, ...]:
        """The greatest change first, whichever its sign."""
        return tuple(
            ScopeDiff(key, _CAUSES[cause], RunFigures(*before), RunFigures(*after), *rest)
            for key, cause, before, after, *rest in self._native.rows()
        )

    def table(self, row_limit: int | None = None) -> str:
        return _display.Text(self._native.to_table(row_limit or 0))

    def to_markdown(self, row_limit: int | None = None) -> str:
        return self._native.to_markdown(row_limit or 0)

    def to_json(self, row_limit: int | None = None) -> str:
        return self._native.to_json(row_limit or 0)

    def save(self, path: Path) -> None:
        """Writes .txt, .md, .json or .html. After a failure an older file is as it was."""
        self._native.save(path_bytes(path))

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return _display.report(self.save)


def diff(before: Runs, after: Runs) -> Diff:
    """Ranks scopes by the time that they gained or lost. Each side is one run, or several."""
    return Diff(_summaries(before), _summaries(after))


def _summaries(runs: Runs) -> list[Summary]:
    summaries = []
    for run in [runs] if isinstance(runs, Summary | Trace) else runs:
        if not isinstance(run, Summary | Trace):
            raise TypeError(f"recfn: expected a Summary or a Trace, not {type(run).__name__}")
        summaries.append(run.key_averages() if isinstance(run, Trace) else run)
    return summaries
