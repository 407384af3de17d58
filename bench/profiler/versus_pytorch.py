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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording_bench", help="the path of that program")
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
        ours = statistics.median(pair[0][index] for pair in rounds)
        theirs = statistics.median(pair[1][index] for pair in rounds)
        times = statistics.median(pair[1][index] / pair[0][index] for pair in rounds)
        print(f"  {step:20} {ours:9.1f} {theirs:9.1f} {f'1/{times:.0f}':>9}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
