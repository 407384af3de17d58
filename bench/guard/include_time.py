"""Times the compiler on record_function.hpp, beside <atomic> and <string_view> together."""

import argparse
import os
import resource
import shlex
import statistics
import subprocess
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
OURS = "#include <recfn/record_function.hpp>\n"
PEER = "#include <atomic>\n#include <string_view>\n"


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_to_parse(source: str, standard: str) -> float:
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    command = [*compiler, f"-std={standard}", f"-I{INCLUDE}", "-fsyntax-only", "-x", "c++", "-"]
    before = cpu_seconds()
    subprocess.run(command, input=source, text=True, check=True)
    return cpu_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    for standard in ("c++17", "c++20"):
        pairs = [[time_to_parse(text, standard) for text in (OURS, PEER)] for _ in range(rounds)]
        ours, peer = (statistics.median(times) * 1e3 for times in zip(*pairs, strict=True))
        ratio = statistics.median(pair[0] / pair[1] for pair in pairs)
        print(f"{standard}: {ours:.0f} ms against {peer:.0f} ms, {ratio:.2f} times")


if __name__ == "__main__":
    main()
