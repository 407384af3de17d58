"""What each way of marking a scope from Python costs, idle and recording, beside PyTorch's.

It needs the recfn package, and builds bench/python/ against it with CMake and nanobind.
`scripts/python.sh bench` sees to all of that.
"""

import argparse
import contextlib
import functools
import importlib
import importlib.util
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import recfn

HERE = Path(__file__).resolve().parent
LOOP = range(1000)
NUMBERS = [3, 1, 4, 1, 5, 9, 2, 6]

python_events: list[tuple[Any, ...]] = []
is_enabled = False


@contextlib.contextmanager
def recording() -> Iterator[recfn.profile]:
    global is_enabled
    with recfn.profile() as prof:
        is_enabled = True
        yield prof
        is_enabled = False
    python_events.clear()


def torch_recording() -> Any:
    import torch

    return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])


class Variant(NamedTuple):
    """`run` goes once through LOOP, and `record` makes it count."""

    run: Callable[[], None]
    record: Callable[[], Any] = recording


def load_bindings(folder: Path) -> ModuleType:
    options = [f"-Drecfn_DIR={recfn.get_cmake_dir()}", f"-DPython_EXECUTABLE={sys.executable}"]
    for command in (
        ["cmake", "-S", HERE / "python", "-B", folder, "-DCMAKE_BUILD_TYPE=Release", *options],
        ["cmake", "--build", folder, "--parallel", "2"],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    sys.path.insert(0, str(folder))
    return importlib.import_module("recfn_variants")


def python_variants() -> dict[str, Variant]:
    def start(name: str, args: object = None) -> None:
        if is_enabled:
            python_events.append((name, args, time.time()))

    def stop() -> None:
        if is_enabled:
            python_events.append((None, time.time()))

    def baseline() -> None:
        for _ in LOOP:
            sorted(NUMBERS)

    def hooks() -> None:
        for _ in LOOP:
            start("name")
            sorted(NUMBERS)
            stop()

    return {"baseline": Variant(baseline), "pure-Python hooks": Variant(hooks)}


def binding_variants(native: ModuleType) -> dict[str, Variant]:
    def pair(start: Callable[[str], None], stop: Callable[[], None]) -> Variant:
        def run() -> None:
            for _ in LOOP:
                start("name")
                sorted(NUMBERS)
                stop()

        return Variant(run)

    def start_if_enabled(name: str) -> None:
        if is_enabled:
            native.start(name)

    def stop_if_enabled() -> None:
        if is_enabled:
            native.stop()

    def unwrapped() -> None:
        for _ in LOOP:
            if is_enabled:
                native.start("name")
            sorted(NUMBERS)
            if is_enabled:
                native.stop()

    class Manager:
        def __init__(self, name: str) -> None:
            self.name = name

        def __enter__(self) -> None:
            start_if_enabled(self.name)

        def __exit__(self, kind: object, value: object, traceback: object) -> None:
            stop_if_enabled()

    return {
        "generic binding": pair(native.start_generic, native.stop_generic),
        "hand-written binding": pair(native.start, native.stop),
        "checked in C++": pair(native.start_checked, native.stop_checked),
        "checked in Python": pair(start_if_enabled, stop_if_enabled),
        "checked in Python, unwrapped": Variant(unwrapped),
        "Python context manager": Variant(around_operation(Manager)),
        "recfn.start and stop": pair(recfn.start, recfn.stop),
    }


def around_operation(scope: Callable[[str], Any]) -> Callable[[], None]:
    def run() -> None:
        for _ in LOOP:
            with scope("name"):
                sorted(NUMBERS)

    return run


def around_nothing(scope: Callable[[str], Any]) -> Callable[[], None]:
    def run() -> None:
        for _ in LOOP:
            with scope("name"):
                pass

    return run


def calling(function: Callable[[list[int]], object]) -> Callable[[], None]:
    def run() -> None:
        for _ in LOOP:
            function(NUMBERS)

    return run


def passing_through(function: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(function)
    def wrapper(*args: object, **kwargs: object) -> object:
        return function(*args, **kwargs)

    return wrapper


def torch_scopes() -> dict[str, Callable[[str], Any]]:
    if importlib.util.find_spec("torch") is None:
        print("PyTorch is not installed, so its rows are left out.")
        return {}
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # It logs each start and stop otherwise.
    import torch

    print(f"PyTorch {torch.__version__}")
    return {
        "torch _RecordFunctionFast": torch._C._profiler._RecordFunctionFast,
        "torch.profiler.record_function": torch.profiler.record_function,
    }


def time_in_turns(
    variants: dict[str, Variant], rounds: int, record: bool
) -> dict[str, list[float]]:
    """Nanoseconds for one pass of the loop's body. Each turn starts a recording of its own."""
    times: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name in random.sample(list(variants), len(variants)):
            with variants[name].record() if record else contextlib.nullcontext():
                result = recfn.Timer(variants[name].run).timeit(5)
            times[name].append(result.median / len(LOOP) * 1e9)
    return times


def over_rounds(combine: Callable[[float, float], float], a: list[float], b: list[float]) -> float:
    return statistics.median(map(combine, a, b))


def show_variants(variants: dict[str, Variant], rounds: int) -> None:
    idle, recorded = (time_in_turns(variants, rounds, record) for record in (False, True))
    print(f"\nAround sorted() of {len(NUMBERS)} numbers, in ns; medians of {rounds} rounds")
    print(f"{'':34}{'idle':>9}{'added':>9}{'recording':>11}{'added':>9}")
    for name in variants:
        print(f"{name:34}", end="")
        for times, width in ((idle, 9), (recorded, 11)):
            added = over_rounds(float.__sub__, times[name], times["baseline"])
            print(f"{statistics.median(times[name]):{width}.1f}{added:9.1f}", end="")
        print()


def show_target(case: str, ours: list[float], theirs: list[float], most: float) -> None:
    ratio = over_rounds(float.__truediv__, ours, theirs)
    times = f"{statistics.median(ours):9.1f}{statistics.median(theirs):9.1f}"
    print(f"{case:50}{times}{ratio:8.3f}{most:8.3f}  {'met' if ratio <= most else 'MISSED'}")


def show_targets(peers: dict[str, Callable[[str], Any]], rounds: int) -> None:
    def nothing(numbers: list[int]) -> None:
        pass

    blocks = {"ours": Variant(around_nothing(recfn.record_function))}
    blocks |= {name: Variant(around_nothing(peer), torch_recording) for name, peer in peers.items()}
    calls = {
        "bare": Variant(calling(nothing)),
        "decorated": Variant(calling(recfn.record_function(nothing))),
        "wrapped": Variant(calling(passing_through(nothing))),
    }
    idle = time_in_turns(blocks | calls, rounds, record=False)
    print(f"\n{'An empty block or call, in ns':50}{'recfn':>9}{'peer':>9}{'ratio':>8}{'target':>8}")
    if peers:
        fast, public = peers
        del blocks[public]
        recorded = time_in_turns(blocks, rounds, record=True)
        show_target(f"idle, beside {fast}", idle["ours"], idle[fast], 0.3)
        show_target(f"idle, beside {public}", idle["ours"], idle[public], 1 / 40)
        show_target(f"recording, beside {fast}", recorded["ours"], recorded[fast], 0.3)
    ours, theirs = (
        list(map(float.__sub__, idle[k], idle["bare"])) for k in ("decorated", "wrapped")
    )
    show_target("added to a call, idle, beside functools.wraps", ours, theirs, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--build-dir", type=Path, default=HERE.parent / "build" / "python_bench")
    parser.add_argument("--trace", type=Path, help="default: trace.json in the build folder")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(f"recfn {recfn.__version__}, Python {sys.version.split()[0]}")
    variants = python_variants() | binding_variants(load_bindings(arguments.build_dir.resolve()))
    variants["recfn.record_function"] = Variant(around_operation(recfn.record_function))
    variants["recfn decorator"] = Variant(calling(recfn.record_function("name")(sorted)))
    peers = torch_scopes()
    for name, peer in peers.items():
        variants[name] = Variant(around_operation(peer), torch_recording)

    show_variants(variants, arguments.rounds)
    show_targets(peers, arguments.rounds)

    with recording() as prof:
        for name, variant in variants.items():
            if name not in peers:
                with recfn.record_function(name):
                    variant.run()
    trace = arguments.trace or arguments.build_dir / "trace.json"
    prof.export_chrome_trace(trace)
    print(f"\nWrote {len(prof.trace)} scopes to {trace}")


if __name__ == "__main__":
    main()
