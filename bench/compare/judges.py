"""Three ways to tell whether NEW is slower than OLD. Each gives a finding for each benchmark."""

import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Pair:
    old: Path
    new: Path
    names: tuple[str, ...]

    def filter(self) -> str:
        return f"^({'|'.join(self.names)})$"


@dataclass(frozen=True)
class Finding:
    verdict: str
    ratio: float
    low: float = 0
    high: float = math.inf


def run_for_json(command: list[str | Path], flag: str, **variables: str) -> Any:
    """Adds `flag` and the name of a file to the command, and reads that file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "result.json"
        done = subprocess.run(
            [*command, f"{flag}={path}"],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 1) or not path.exists():
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stderr}")
        return json.loads(path.read_text())


def by_recfn(recfn: Path, flags: list[str], pair: Pair) -> list[Finding]:
    command = [recfn, "compare", pair.old, pair.new, "--filter", pair.filter(), *flags]
    findings = []
    for result in run_for_json(command, "--out")["results"]:
        ratio = result["ratio"]
        low, high = ratio["low"] or 0, ratio["high"] or math.inf
        findings.append(Finding(result["verdict"], ratio["estimate"] or math.nan, low, high))
    return findings


def u_test(old: list[float], new: list[float]) -> float:
    """The two-sided p of Mann and Whitney, as SciPy gives it for more than 8 times without ties."""
    pairs = len(old) * len(new)
    wins = sum((a < b) + (a == b) / 2 for a in old for b in new)
    spread = math.sqrt(pairs * (len(old) + len(new) + 1) / 12)
    return min(1, 2 * statistics.NormalDist().cdf((0.5 - abs(wins - pairs / 2)) / spread))


def repetitions_of(program: Path, pair: Pair, min_time: float, count: int) -> list[Any]:
    flags = f"filter={pair.filter()}", f"min_time={min_time}", f"repetitions={count}"
    command = [program, *(f"--benchmark_{flag}" for flag in flags)]
    runs = run_for_json(command, "--benchmark_out")["benchmarks"]
    return [run for run in runs if run["run_type"] == "iteration"]


def by_u_test(min_time: float, pair: Pair) -> list[Finding]:
    """As Google Benchmark's compare.py: one launch of each side, with the 9 repetitions that it
    recommends, and a U test at 0.05 on their CPU times."""
    sides = [repetitions_of(program, pair, min_time, 9) for program in (pair.old, pair.new)]
    findings = []
    for name in pair.names:
        old, new = ([run["cpu_time"] for run in side if run["name"] == name] for side in sides)
        ratio = statistics.median(new) / statistics.median(old)
        findings.append(Finding(verdict_of(ratio, u_test(old, new) < 0.05), ratio))
    return findings


def by_hyperfine(min_time: float, pair: Pair) -> list[Finding]:
    """hyperfine gives no verdict. Here it has one if its ratio is further from 1 than the ± that it
    prints. Each of its 10 runs of a side lasts about `min_time`."""
    findings = []
    for run in repetitions_of(pair.old, pair, 0.001, 1):
        flag = f"--benchmark_filter=^{run['name']}/"
        commands = [shlex.join([str(program), flag]) for program in (pair.old, pair.new)]
        old, new = run_for_json(
            ["hyperfine", "--shell=none", "--warmup=1", "--runs=10", *commands],
            "--export-json",
            SUITE_ITERATIONS=str(math.ceil(min_time * 1e9 / run["cpu_time"])),
        )["results"]
        ratio = new["mean"] / old["mean"]
        spread = ratio * math.hypot(*(side["stddev"] / side["mean"] for side in (old, new)))
        findings.append(Finding(verdict_of(ratio, abs(ratio - 1) > spread), ratio))
    return findings


def verdict_of(ratio: float, is_significant: bool) -> str:
    if not is_significant:
        return "inconclusive"
    return "slower" if ratio > 1 else "faster"
