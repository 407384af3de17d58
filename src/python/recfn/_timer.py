"""Times Python callables with the C++ Timer. Times are in seconds."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, overload

from . import _core
from ._deferred import DEFERRING_KINDS, is_unstarted
from ._measurement import Interval, Measurement, StopReason, wrap

_WORK_NOT_DONE = (
    "recfn: calling stmt only creates {}; time a function that runs it, such as "
    "`lambda: asyncio.run(f())` or `lambda: list(f())`. To time only its creation, return None"
)


class Timer:
    """Runs `stmt()` in blocks, on the calling thread. Ctrl-C and exceptions end a run.
    A run raises TypeError if `stmt` returns a coroutine, a generator or an awaitable still to run.

    With `make_input`, each call is `stmt(make_input())`, and the inputs are made and freed
    untimed, up to `max_inputs` at a time. `setup` runs before every block,
    `on_block(calls, seconds)` after each that counts, and `on_enter` and `on_leave` around a run or
    a turn in a comparison, all untimed.

    `label` names the table of a `Compare`, `sub_label` its row, `description` its column and `env`
    the build or machine. `threads_hook(threads)` sets a pool's size and returns the size that it
    had. `items` and `bytes` say what one call processes. `clock` gives whole nanoseconds, as
    `time.process_time_ns` does. The garbage collector is paused during a block, unless `gc`.
    """

    def __init__(
        self,
        stmt: Callable[..., object],
        *,
        make_input: Callable[[], object] | None = None,
        setup: Callable[[], object] | None = None,
        label: str = "",
        sub_label: str = "",
        description: str = "",
        env: str = "",
        threads: int = 1,
        threads_hook: Callable[[int], int] | None = None,
        items: float = 0,
        bytes: float = 0,
        warmup_calls: int = 0,
        warmup_time: float = 0,
        on_enter: Callable[[], object] | None = None,
        on_leave: Callable[[], object] | None = None,
        on_block: Callable[[int, float], object] | None = None,
        clock: Callable[[], int] | None = None,
        gc: bool = False,
        progress: bool = True,
        max_inputs: int | None = None,
    ) -> None:
        if not callable(stmt):
            kind = type(stmt).__name__
            raise TypeError(f"recfn: stmt must be callable, as `lambda: f(x)` is, not {kind}")
        if any(is_kind(stmt) for is_kind in DEFERRING_KINDS):
            raise TypeError(_WORK_NOT_DONE.format("a coroutine or a generator"))
        self._options = {
            "stmt": stmt,
            "check_result": _refuse_work_not_done,
            "make_input": make_input,
            "setup": _let_other_threads_run if setup is None else setup,
            "label": label,
            "sub_label": sub_label,
            "description": description,
            "env": env,
            "threads": threads,
            "threads_hook": threads_hook,
            "items": items,
            "bytes": bytes,
            "warmup_calls": warmup_calls,
            "warmup_time": warmup_time,
            "on_enter": on_enter,
            "on_leave": on_leave,
            "on_block": on_block,
            "clock": clock,
            "gc": gc,
            "progress": progress,
            "max_inputs": max_inputs,
        }
        _core.check_timer(self._options)

    def timeit(self, number: int = 1_000_000) -> Measurement:
        """Measures one block of `number` calls, after a short one that is discarded."""
        return wrap(_core.timeit(self._options, {"number": number}))

    def blocked_autorange(self, *, min_run_time: float = 0.2) -> Measurement:
        """Picks a block size, and takes blocks until they add up to `min_run_time`."""
        return wrap(_core.blocked_autorange(self._options, {"min_run_time": min_run_time}))

    def adaptive_autorange(
        self, threshold: float = 0.1, *, min_run_time: float = 0.01, max_run_time: float = 10
    ) -> Measurement:
        """Picks a block size, and takes blocks until IQR / median is under `threshold`."""
        times = {"min_run_time": min_run_time, "max_run_time": max_run_time}
        return wrap(_core.adaptive_autorange(self._options, {"threshold": threshold, **times}))

    def measure(
        self, precision: float = 0.01, *, min_run_time: float = 0.01, max_run_time: float = 10
    ) -> Measurement:
        """Warms up, and takes blocks until the median is known to that share of itself."""
        times = {"min_run_time": min_run_time, "max_run_time": max_run_time}
        return wrap(_core.measure(self._options, {"precision": precision, **times}))


def serve_timers(timers: Iterable[Timer]) -> bool:
    """Under `recfn compare`, runs blocks of these timers as it asks, and returns True when the
    script should exit. Otherwise returns False at once. A timer's name is its label, sub-label,
    description and thread count.
    """
    return _core.serve_timers([timer._options for timer in timers])


def _refuse_work_not_done(result: Any) -> None:
    """Is given a statement's first result of a type that can be awaited, or is a generator."""
    if inspect.isgenerator(result) or inspect.isasyncgen(result) or inspect.iscoroutine(result):
        if not is_unstarted(result):
            return
        if inspect.iscoroutine(result):
            result.close()  # Or Python would also warn that it was never awaited.
    elif callable(done := getattr(result, "done", None)) and done():
        return
    raise TypeError(_WORK_NOT_DONE.format(f"an object of type {type(result).__name__}"))


def _let_other_threads_run() -> None:
    """Python code hands the GIL to a thread that waits for it; a statement in C never would."""


@dataclass(frozen=True, repr=False)
class PairedResult:
    """What the candidate is, next to the baseline. It prints as one sentence."""

    verdict: Literal["faster", "slower", "same", "inconclusive"]
    ratio: Interval
    """Candidate / baseline, the median over rounds."""
    difference: Interval
    """Candidate - baseline for one call, likewise."""
    mean_ratio: float
    mean_ratio_error: float
    confidence: float
    rounds: int
    stop_reason: StopReason
    baseline: Measurement
    candidate: Measurement
    _sentence: str = field(compare=False)
    means_disagree: bool = False
    """Rare slow calls make the means say something else than `ratio` does."""

    def __repr__(self) -> str:
        return self._sentence


Side = Timer | Callable[[], object]


@overload
def compare_paired(
    baseline: Side,
    candidate: Side,
    *,
    margin: float = ...,
    same_margin: float = ...,
    confidence: float = ...,
    min_run_time: float = ...,
    max_run_time: float = ...,
    block_time: float = ...,
    seed: int | None = ...,
    same_run_time: float = ...,
) -> PairedResult: ...
@overload
def compare_paired(
    baseline: Side,
    candidate: Iterable[Side],
    *,
    margin: float = ...,
    same_margin: float = ...,
    confidence: float = ...,
    min_run_time: float = ...,
    max_run_time: float = ...,
    block_time: float = ...,
    seed: int | None = ...,
    same_run_time: float = ...,
) -> list[PairedResult]: ...
def compare_paired(
    baseline: Side,
    candidate: Side | Iterable[Side],
    *,
    margin: float = 0.005,
    same_margin: float = 0.01,
    confidence: float = 0.95,
    min_run_time: float = 0.01,
    max_run_time: float = 10,
    block_time: float = 20e-6,
    seed: int | None = None,
    same_run_time: float = 0.25,
) -> PairedResult | list[PairedResult]:
    """Runs short blocks of each side in random order, until there is a verdict or time is up.

    A side is a Timer or a plain callable. Several candidates give a list of results, whose
    intervals hold all at once. "slower" and "faster" need the whole interval beyond `margin`, and
    "same" needs it within `same_margin`, after `same_run_time` in which the means agree.
    """
    options = {
        "margin": margin,
        "same_margin": same_margin,
        "confidence": confidence,
        "min_run_time": min_run_time,
        "max_run_time": max_run_time,
        "block_time": block_time,
        "seed": seed,
        "same_run_time": same_run_time,
    }
    if isinstance(candidate, Iterable) and not callable(candidate):
        return _compare(baseline, list(candidate), options)
    return _compare(baseline, [candidate], options)[0]


def _compare(baseline: Side, candidates: list[Side], options: dict[str, Any]) -> list[PairedResult]:
    first, *others = (
        (side if isinstance(side, Timer) else Timer(side))._options
        for side in (baseline, *candidates)
    )
    return [_to_result(*fields) for fields in _core.compare_paired(first, others, options)]


def _to_result(verdict: Any, ratio: Any, difference: Any, *rest: Any) -> PairedResult:
    *figures, baseline, candidate, sentence, means_disagree = rest
    fields = [*figures, wrap(baseline), wrap(candidate), sentence, means_disagree]
    return PairedResult(verdict, Interval(*ratio), Interval(*difference), *fields)
