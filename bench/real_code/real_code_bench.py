"""Measures guards in RapidJSON and in stb's image codecs: idle, and under several RECFN settings.

The two programs of a comparison run at once on one CPU, so that the scheduler interleaves them and
they meet the same noise. Each reports its CPU time for a request, recfn's own thread included.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Each also writes a summary. The number is the target for its time against the idle program's.
SETTINGS: list[tuple[str, float | None]] = [
    ("names=request", 1.03),
    ("budget=1%", 1.05),
    ("metrics=m.prom,budget=1%,slow=request:10s,crash", 1.05),
    ("budget=1%,out=run.folded,throttle_trace", 1.05),
    ("budget=10%", None),
    ("sampling=1e-4", None),
    ("", None),
    ("flight", None),
]


@dataclass
class Run:
    """Times are seconds for one request."""

    result: int
    requests: int
    wall: float
    cpu: float
    settled_cpu: float
    summary: dict[str, Any] | None

    def row(self, name: str) -> dict[str, Any]:
        assert self.summary is not None
        row: dict[str, Any] = next(row for row in self.summary["rows"] if row["name"] == name)
        return row

    def calls(self) -> float:
        """Of all guards, in one request."""
        assert self.summary is not None
        return float(sum(row["calls"] for row in self.summary["rows"]) / self.requests)

    def reported_overhead(self) -> float:
        assert self.summary is not None
        return float(self.summary["overhead_ns"] / 1e9 / self.requests)


Pair = tuple[Run, Run]


def run_pair(first: Path, second: Path, setting: str | None, seconds: float) -> Pair:
    """Only the second program is observed, and only if there is a setting."""
    cpu = min(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        processes = [
            subprocess.Popen(
                [program, str(seconds)],
                cwd=folder,
                env={**os.environ, "RECFN": variable},
                stdout=subprocess.PIPE,
                preexec_fn=lambda: os.sched_setaffinity(0, {cpu}),
            )
            for program, variable in [
                (first, ""),
                (second, "" if setting is None else f"summary=summary.json,{setting}"),
            ]
        ]
        outputs = [process.communicate()[0] for process in processes]
        if any(process.returncode != 0 for process in processes):
            raise SystemExit(f"{first.name} or {second.name} failed")
        summary = None if setting is None else json.loads(Path(folder, "summary.json").read_text())
    pair = (
        Run(**json.loads(outputs[0]), summary=None),
        Run(**json.loads(outputs[1]), summary=summary),
    )
    if pair[0].result != pair[1].result:
        raise SystemExit(f"{first.name} and {second.name} give different results")
    return pair


def median_of(pairs: list[Pair], figure: Callable[[Run, Run], float]) -> float:
    return statistics.median(figure(*pair) for pair in pairs)


def time_column(pairs: list[Pair], target: float | None) -> str:
    ratios = [second.settled_cpu / first.settled_cpu for first, second in pairs]
    ratio = statistics.median(ratios)
    verdict = "" if target is None else f"{target:.2f} {'met' if ratio <= target else 'MISSED'}"
    return f"{ratio:6.3f} ({min(ratios):6.3f} to {max(ratios):6.3f})  {verdict:<11}"


def report(folder: Path, library: str, seconds: float, rounds: int) -> None:
    def compare(first: str, second: str, setting: str | None = None) -> list[Pair]:
        programs = (folder / f"{library}_{first}", folder / f"{library}_{second}")
        return [run_pair(*programs, setting, seconds) for _ in range(rounds)]

    idle, counted = run_pair(folder / f"{library}_recfn", folder / f"{library}_recfn", "", seconds)
    calls = counted.calls()
    print(
        f"\n{library}: {(folder / f'{library}.guards').read_text()} guards; "
        f"a request takes {idle.cpu * 1e6:.0f} us, "
        f"and runs one every {idle.cpu / calls * 1e9:.1f} ns"
    )
    print(f"{'Idle, against no guards':<50}{'Time (range)':<27}Target")
    print(f"{'no guards again':<50}{time_column(compare('bare', 'bare'), None)}")
    print(f"{'recfn':<50}{time_column(compare('bare', 'recfn'), 1.25)}")
    if (folder / f"{library}_tracy").exists():
        print(f"{'Tracy, on demand':<50}{time_column(compare('bare', 'tracy'), None)}")

    print(f"{'RECFN=summary and this, against idle':<50}{'':<38}Mean   Calls  Overhead")
    for setting, target in SETTINGS:
        pairs = compare("recfn", "recfn", setting)
        mean = (
            median_of(pairs, lambda a, b: b.row("request")["mean_ns"] / 1e9 / a.wall)
            if "sampling" not in setting
            else None
        )
        found = median_of(pairs, lambda _, b: b.calls() / calls)
        reported = median_of(pairs, lambda a, b: b.reported_overhead() / a.cpu)
        measured = median_of(pairs, lambda a, b: b.cpu / a.cpu - 1)
        print(
            f"{setting or '(nothing else)':<50}{time_column(pairs, target)}"
            f"{'-' if mean is None else f'{mean:.3f}':<7}{found:<7.2f}"
            f"{reported:.1%} reported, {measured:.1%} measured",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the programs")
    parser.add_argument("--time", type=float, default=1.5, help="seconds for each run")
    parser.add_argument("--rounds", type=int, default=7, help="runs for each figure")
    parser.add_argument("--library", action="append", choices=["rapidjson", "stb"])
    arguments = parser.parse_args()
    print("Mean: what the summary gives for the outer scope / its time when idle (target 1.05)")
    print("Calls: of all scopes in the summary / the true number")
    print(
        "Overhead: over the whole run, start-up included (target: within a factor of 1.5 over 2%)"
    )
    for library in arguments.library or ["rapidjson", "stb"]:
        report(arguments.folder.resolve(), library, arguments.time, arguments.rounds)


if __name__ == "__main__":
    main()
