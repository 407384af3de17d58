"""Compares what a guard costs in other builds with what it costs in the static library.

Each argument is NAME=COMMAND, for a build of tests/cost/time_guards.cpp. The first is the baseline.
"""

import shlex
import subprocess
import sys
from statistics import median

ROUNDS = 15


def run(command: str) -> dict[str, float]:
    done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=True)
    pairs = (line.split(": ") for line in done.stdout.splitlines())
    return {case: float(time) for case, time in pairs}


def main() -> None:
    builds = dict(argument.split("=", 1) for argument in sys.argv[1:])
    rounds = [{name: run(command) for name, command in builds.items()} for _ in range(ROUNDS)]
    baseline = next(iter(builds))
    cases = list(rounds[0][baseline])
    print(f"Nanoseconds that a guard adds, and the ratio to {baseline}; medians of {ROUNDS} turns")
    print(f"{'':28}" + "".join(f"{case:>18}" for case in cases))
    for name in builds:
        cells = []
        for case in cases:
            cell = f"{median(each[name][case] for each in rounds):.1f}"
            # An idle guard's time is too near zero to divide by.
            if case != "idle" and all(each[baseline][case] > 0 for each in rounds):
                ratio = median(each[name][case] / each[baseline][case] for each in rounds)
                cell += f" ({ratio:.2f})"
            cells.append(f"{cell:>18}")
        print(f"{name:28}" + "".join(cells))


if __name__ == "__main__":
    main()
