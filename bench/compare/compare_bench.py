"""How often `recfn compare` is right on real noise, and how long it takes, beside Google
Benchmark's U test and hyperfine on the same pairs of programs.

The trials of a row go through the suite's five kernels in turn. The target `compare_bench` builds
the programs.
"""

import argparse
import functools
import shutil
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from judges import Finding, Pair, by_hyperfine, by_recfn, by_u_test

KERNELS = "hash", "sum", "search", "digits", "allocate"
SUITE = tuple(f"{kernel}/{size}" for kernel in KERNELS for size in range(100, 1001, 100))


@dataclass(frozen=True)
class Row:
    title: str
    target: str
    old: str
    new: tuple[str, ...]
    trials: int
    is_slower: bool = False
    has_layouts: bool = False
    is_whole_suite: bool = False

    def pair(self, build: Path, trial: int) -> Pair:
        new = self.new[trial % len(self.new)]
        names = SUITE if self.is_whole_suite else (f"{KERNELS[trial % len(KERNELS)]}/500",)
        return Pair(*(build / f"bench/compare/suite_{side}" for side in (self.old, new)), names)


def rows_with_layouts(name: str, kind: str, remark: str) -> dict[str, Row]:
    moved = Row(
        f"Code that only moved{remark}",
        "at most 1 false verdict in 20",
        kind,
        (f"{kind}_moved_16", f"{kind}_moved_32"),
        trials=2,
        has_layouts=True,
    )
    slower = replace(moved, new=(f"{kind}_moved_5_slower",), is_slower=True)
    title = f"Code that moved and is 5% slower{remark}"
    return {name: moved, f"{name}-slower": replace(slower, title=title, target="found")}


ROWS = {
    "slower": Row(
        "Unmodified programs, 3% slower", "95 of 100, in 2 s", "old", ("3_slower",), 15, True
    ),
    "linked": Row(
        "With the linked main, 1% slower",
        "95 of 100, in 1 s",
        "linked",
        ("linked_1_slower",),
        15,
        True,
    ),
    "suite": Row(
        "Identical programs, 50 benchmarks",
        "a false verdict in at most 5 runs of 100",
        "old",
        ("copy",),
        1,
        is_whole_suite=True,
    ),
    **rows_with_layouts("moved", "sections", ""),
    **rows_with_layouts("block", "no_sections", ", without -ffunction-sections"),
}


@dataclass(frozen=True)
class Trial:
    findings: list[Finding]
    seconds: float


def run_trials(judge: Callable[[Pair], list[Finding]], pairs: list[Pair]) -> list[Trial]:
    trials = []
    for pair in pairs:
        began = time.monotonic()
        findings = judge(pair)
        trials.append(Trial(findings, time.monotonic() - began))
    return trials


def print_line(judge: str, row: Row, trials: list[Trial]) -> None:
    if not trials:
        return
    verdicts = [[finding.verdict for finding in trial.findings] for trial in trials]
    wrong = {"faster", "same"} if row.is_slower else {"faster", "slower"}
    counts = Counter(verdict for each in verdicts for verdict in each)
    print(
        f"  {judge:<22} a false verdict in {sum(bool(wrong & set(each)) for each in verdicts)}"
        f" of {len(trials)} runs; median {statistics.median(t.seconds for t in trials):.2f} s; "
        + ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()),
        flush=True,
    )


def print_coverage(trials: list[Trial]) -> None:
    """The long-run value for a trial is the median estimate of that kernel's other trials."""
    if len(trials) < 3 * len(KERNELS):
        return
    covered = 0
    for kernel in range(len(KERNELS)):
        findings = [trial.findings[0] for trial in trials[kernel :: len(KERNELS)]]
        for finding in findings:
            long_run = statistics.median(each.ratio for each in findings if each is not finding)
            covered += finding.low <= long_run <= finding.high
    print(f"  {'':<22} {covered} of {len(trials)} intervals cover the long-run value (target: 90%)")


def run_row(row: Row, count: int, options: argparse.Namespace) -> None:
    print(f"{row.title} (target: {row.target})", flush=True)
    pairs = [row.pair(options.build, trial) for trial in range(count)]
    flags = ["--time-limit", f"{options.suite_time}s"] if row.is_whole_suite else []
    recfn = functools.partial(by_recfn, options.build / "bin/recfn", flags)
    peer_pairs = pairs[: options.suite_peer_trials if row.is_whole_suite else options.peer_trials]
    if row.has_layouts:
        folders = [Pair(Path(f"{p.old}.layouts"), Path(f"{p.new}.layouts"), p.names) for p in pairs]
        print_line("recfn, with layouts", row, run_trials(recfn, folders))
        print_line("recfn, without", row, run_trials(recfn, peer_pairs))
    else:
        trials = run_trials(recfn, pairs)
        print_line("recfn", row, trials)
        if row.is_slower:
            print_coverage(trials)

    min_time = options.suite_peer_time if row.is_whole_suite else options.peer_time
    print_line("U test", row, run_trials(functools.partial(by_u_test, min_time), peer_pairs))
    if shutil.which("hyperfine"):
        print_line(
            "hyperfine", row, run_trials(functools.partial(by_hyperfine, min_time), peer_pairs)
        )
    else:
        print("  hyperfine is not installed")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("build", type=Path, help="the build folder")
    add("--row", choices=ROWS, action="append", help="run only this row; may be repeated")
    for name, row in ROWS.items():
        add(
            f"--{name}",
            dest=name,
            type=int,
            default=row.trials,
            metavar="N",
            help=f"trials of: {row.title}".replace("%", "%%"),
        )
    add("--suite-time", type=float, default=40, help="recfn's time limit for the suite")
    add("--suite-peer-trials", type=int, default=1, help="the peers' runs of the whole suite")
    add("--peer-trials", type=int, default=2, help="the peers' trials in each other row")
    add("--peer-time", type=float, default=0.05, help="seconds for one of their measurements")
    add("--suite-peer-time", type=float, default=0.005, help="likewise, in the whole suite")
    options = parser.parse_args()
    for name in options.row or ROWS:
        if vars(options)[name] > 0:
            run_row(ROWS[name], vars(options)[name], options)


if __name__ == "__main__":
    main()
