"""The results of timing, and tables of them. Times are in seconds, and for one call."""

import os
import sys
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

from . import _core, _display
from ._values import Path, path_bytes

# In the order of recfn::StopReason.
StopReason = Literal["none", "completed", "converged", "time_limit", "block_limit", "unmeasurable"]
_STOP_REASONS: tuple[StopReason, ...] = get_args(StopReason)


class Interval(NamedTuple):
    """An estimate with its confidence interval."""

    estimate: float
    low: float
    high: float


class Measurement:
    """Timed blocks of `number_per_run` calls each. It is immutable, and can be pickled."""

    __module__ = "recfn"  # Pickles hold this name, and so outlive the private module.

    number_per_run: int
    block_times: tuple[float, ...]
    """Whole blocks, in the order in which they ran."""
    label: str
    sub_label: str
    description: str
    env: str
    threads: int
    items: float
    bytes: float
    stop_reason: StopReason
    optimized: bool
    """False for C++ that was built without optimisation."""
    allocations: float | None
    """For one call. None unless the program ran under `recfn run --allocations`."""
    allocated_bytes: float | None
    _native: _core.Measurement

    def __init__(
        self,
        number_per_run: int,
        block_times: Iterable[float],
        *,
        label: str = "",
        sub_label: str = "",
        description: str = "",
        env: str = "",
        threads: int = 1,
        items: float = 0,
        bytes: float = 0,
    ) -> None:
        self.__setstate__(
            {
                "number_per_run": number_per_run,
                "block_times": block_times,
                "label": label,
                "sub_label": sub_label,
                "description": description,
                "env": env,
                "threads": threads,
                "items": items,
                "bytes": bytes,
                "stop_reason": 0,
                "optimized": True,
            }
        )

    def __getstate__(self) -> dict[str, Any]:
        return self._native.fields()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Pickles of release 1.0 do not have it.
        self._adopt(_core.Measurement({"allocations": None, **fields}))

    def _adopt(self, native: _core.Measurement) -> None:
        fields = native.fields()
        fields["block_times"] = tuple(fields["block_times"])
        fields["stop_reason"] = _STOP_REASONS[fields["stop_reason"]]
        vars(self).update(fields, _native=native)

    def __setattr__(self, name: str, value: object) -> None:
        # Tables and files come from the native object, and would not show the change.
        raise AttributeError(f"recfn: a Measurement is immutable; make a new one to set {name}")

    def __len__(self) -> int:
        """The number of blocks."""
        return len(self.block_times)

    @property
    def times(self) -> list[float]:
        """Each block's time for one call."""
        return [time / self.number_per_run for time in self.block_times]

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def mean(self) -> float:
        return self._native.mean()

    @property
    def p25(self) -> float:
        return self.quantile(0.25)

    @property
    def p75(self) -> float:
        return self.quantile(0.75)

    @property
    def iqr(self) -> float:
        return self.p75 - self.p25

    @property
    def relative_iqr(self) -> float:
        """IQR / median."""
        return self._native.relative_iqr()

    def quantile(self, q: float) -> float:
        return self._native.quantile(q)

    @property
    def median_interval(self) -> Interval:
        """The 95% interval, which takes 15 blocks. It speaks of this run only."""
        return Interval(*self._native.median_interval())

    @property
    def significant_figures(self) -> int:
        """How many digits of the median mean something, from 1 to 4."""
        return self._native.significant_figures()

    @property
    def items_per_second(self) -> float | None:
        return self.items / self.median if self.items and self.median else None

    @property
    def bytes_per_second(self) -> float | None:
        return self.bytes / self.median if self.bytes and self.median else None

    @property
    def warnings(self) -> list[str]:
        """Reasons to distrust the result."""
        return self._native.warnings()

    @property
    def has_warnings(self) -> bool:
        return bool(self.warnings)

    def __repr__(self) -> str:
        return self._native.report()


def wrap(native: _core.Measurement) -> Measurement:
    measurement = Measurement.__new__(Measurement)
    measurement._adopt(native)
    return measurement


def _unwrap(measurements: Iterable[Measurement]) -> list[_core.Measurement]:
    natives = []
    for measurement in measurements:
        if not isinstance(measurement, Measurement):
            raise TypeError(f"recfn: expected a Measurement, not {type(measurement).__name__}")
        natives.append(measurement._native)
    return natives


def merge_measurements(measurements: Iterable[Measurement]) -> list[Measurement]:
    """Pools the samples of equal tasks, in order of first appearance."""
    return [wrap(native) for native in _core.merge(_unwrap(measurements))]


def parse_measurements(json: str | bytes) -> list[Measurement]:
    """Reads what `Compare.to_json` or Google Benchmark gave. For damage, ValueError says where."""
    return [wrap(native) for native in _core.parse_measurements(json)]


def load_measurements(path: Path) -> list[Measurement]:
    """Reads a .json file that `Compare.save` wrote, in Python or C++, or Google Benchmark's."""
    return [wrap(native) for native in _core.load_measurements(path_bytes(path))]


class Compare:
    """A table of medians for each label, with a row for each sub-label and a column for each
    description. Equal tasks are merged. The options return the object itself."""

    def __init__(self, measurements: Iterable[Measurement]) -> None:
        self.measurements = list(measurements)
        self._style = {"trim": False, "warnings": False, "color": False, "rowwise": False}
        self._native()

    def trim_significant_figures(self, on: bool = True) -> "Compare":
        """Rounds each median to the digits that mean something."""
        self._style["trim"] = on
        return self

    def highlight_warnings(self, on: bool = True) -> "Compare":
        """Marks cells whose IQR is 10% of the median or more."""
        self._style["warnings"] = on
        return self

    def colorize(self, rowwise: bool = False) -> "Compare":
        """Colours the table by how near each time is to the best of its column, or row."""
        self._style.update(color=True, rowwise=rowwise)
        return self

    def table(self) -> str:
        return _display.Text(self._native().to_table())

    def print(self) -> None:
        """Colours the table on a terminal even without `colorize`, unless NO_COLOR is set."""
        terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        color = self._style["color"] or (terminal and not os.environ.get("NO_COLOR"))
        print(self._native(color=color).to_table(), end="")

    def to_markdown(self) -> str:
        return self._native().to_markdown()

    def to_csv(self) -> str:
        return self._native().to_csv()

    def to_json(self) -> str:
        return self._native().to_json()

    def to_svg(self) -> str:
        return self._native().to_svg()

    def save(self, path: Path) -> None:
        """Writes .json, .csv, .md, .svg or .txt. After a failure an older file is as it was."""
        self._native(color=False).save(path_bytes(path))

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return _display.preformatted(self.table()) + _display.image(self.to_svg())

    def _native(self, **style: bool) -> _core.Compare:
        return _core.Compare(_unwrap(self.measurements), {**self._style, **style})
