"""Times what follows a recording, for each scope, in recfn and in PyTorch's profiler, by turns."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

Times = tuple[float, float]


def nanoseconds_for(action: Callable[[], object]) -> int:
    began = time.perf_counter_ns()
    action()
    return time.perf_counter_ns() - began


def time_recfn(program: str, scopes: int) -> Times:
    command = [program, "--parts=after", "--rounds=1", f"--scopes={scopes}"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    _, stop, summarise, export = map(float, output.splitlines()[-1].split())
    return stop + summarise, export


def time_pytorch(torch: ModuleType, scopes: int) -> Times:
    # Its cheapest scope, which leaves exactly one event.
    scope = torch._C._profiler._RecordFunctionFast
    profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])
    profile.start()
    for _ in range(scopes // 2):
        with scope("outer"), scope("inner"):
            pass
    stop = nanoseconds_for(profile.stop)
    with tempfile.TemporaryDirectory() as folder:
        export = nanoseconds_for(lambda: profile.export_chrome_trace(str(Path(folder, "run.json"))))
    summarise = nanoseconds_for(profile.key_averages)
    events = sum(row.count for row in profile.key_averages())
    return (stop + summarise) / events, export / events


def time_report(torch: ModuleType, command: str, steps: int) -> Times:
    """`recfn report` on the trace of a training run, and key_averages() on the same run."""
    model = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.ReLU(), torch.nn.Linear(16, 1))
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        for _ in range(steps):
            model(torch.ones(4, 16)).sum().backward()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "run.json"))
        profile.export_chrome_trace(path)
        words = [command, "report", path]
        ours = nanoseconds_for(lambda: subprocess.run(words, capture_output=True, check=True))
    theirs = nanoseconds_for(profile.key_averages)
    events = sum(row.count for row in profile.key_averages())
    return ours / events, theirs / events


def print_row(step: str, pairs: list[Times]) -> None:
    ours = statistics.median(pair[0] for pair in pairs)
    theirs = statistics.median(pair[1] for pair in pairs)
    times = statistics.median(pair[1] / pair[0] for pair in pairs)
    print(f"  {step:20} {ours:9.1f} {theirs:9.1f} {f'1/{times:.0f}':>9}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording_bench", help="the path of that program")
    parser.add_argument("command", help="the path of the recfn command")
    parser.add_argument("--scopes", type=int, default=50_000, help="in each recording")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.scopes < 2 or options.rounds < 1:
        parser.error("--scopes must be at least 2, and --rounds at least 1")
    try:
        import torch
    except ImportError:
        print("PyTorch was not found, so there is nothing to compare with")
        return 0

    time_pytorch(torch, 100)
    rounds = [
        (time_recfn(options.recording_bench, options.scopes), time_pytorch(torch, options.scopes))
        for _ in range(options.rounds)
    ]
    print(f"ns for each of {options.scopes} scopes, median of {options.rounds}")
    print(f"  {'':20} {'recfn':>9} {'PyTorch':>9} {'ratio':>9}")
    for index, step in enumerate(["stop and summarise", "JSON export"]):
        print_row(step, [(ours[index], theirs[index]) for ours, theirs in rounds])
    steps = options.scopes // 100 + 1
    print_row("report on its trace", [time_report(torch, options.command, steps) for _ in rounds])
    return 0


if __name__ == "__main__":
    sys.exit(main())
