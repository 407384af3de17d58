"""Times what recording PyTorch's operators adds, in recfn and in torch.profiler, by turns.

Times are CPU time of the whole process, so recfn's own thread counts. torch.profiler does most of
its work when it stops, so times are given both without and with the stop.
"""

import argparse
import gc
import math
import os
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch

import recfn

Work = Callable[[], object]
Times = dict[str, list[float]]
Ways = dict[str, Callable[[], AbstractContextManager[object]]]


def torch_profiler(shapes: bool) -> torch.profiler.profile:
    activities = [torch.profiler.ProfilerActivity.CPU]
    return torch.profiler.profile(activities=activities, record_shapes=shapes)


def count_operators(work: Work) -> Counter[str]:
    """Exits unless both profilers see the same."""
    with torch_profiler(False) as theirs:
        work()
    with recfn.profile(torch_ops=True) as ours:
        work()
    counts = Counter(event.name for event in ours.events())
    if counts != Counter(event.name() for event in theirs.profiler.kineto_results.events()):
        sys.exit("recfn and torch.profiler saw different operators")
    return counts


def time_by_turns(
    work: Work, ways: Ways, *, rounds: int, calls: int, settle: float = 0
) -> tuple[Times, Times]:
    """Nanoseconds for a call of `work` in each round, without and with the stop.

    The ways run in random order. Statistics are meant to be left on, so they first get `settle`
    seconds to make their rows and find their rates. So does the bare work.
    """
    running: Times = {name: [] for name in ways}
    stopped: Times = {name: [] for name in ways}
    for _ in range(rounds):
        for name in random.sample(list(ways), len(ways)):
            with ways[name]():
                settles = name == "bare" or "Statistics" in name
                settled = time.perf_counter() + (settle if settles else 0)
                while time.perf_counter() < settled:
                    work()
                began = time.process_time_ns()
                for _ in range(calls):
                    work()
                running[name].append((time.process_time_ns() - began) / calls)
            stopped[name].append((time.process_time_ns() - began) / calls)
            gc.collect(0)
    return running, stopped


def median_with_interval(values: list[float], form: str) -> str:
    """The interval holds the true median about 19 times in 20, whatever the distribution."""
    values = sorted(values)
    edge = max(math.floor(len(values) / 2 - 0.98 * math.sqrt(len(values))) - 1, 0)
    return f"{statistics.median(values):{form}} ({values[edge]:{form}} to {values[~edge]:{form}})"


def added(times: Times, name: str) -> list[float]:
    return [taken - bare for taken, bare in zip(times[name], times["bare"], strict=True)]


def bench_operator(rounds: int) -> None:
    left, right = torch.ones(4, 4), torch.ones(4, 4)

    def work() -> None:
        torch.relu(torch.mm(left, right) + right).t().sum()

    operators = count_operators(work).total()
    ways: Ways = {
        "bare": nullcontext,
        "torch.profiler": lambda: torch_profiler(False),
        "torch.profiler with shapes": lambda: torch_profiler(True),
        "Statistics": lambda: recfn.Statistics(torch_ops=True),
        "profile": lambda: recfn.profile(torch_ops=True, record_inputs=False),
        "profile with shapes": lambda: recfn.profile(torch_ops=True),
        "Statistics, sampling=0.01": lambda: recfn.Statistics(torch_ops=True, sampling=0.01),
    }
    print(f"What recording adds to each of {operators} small operators, the same in both profilers")
    both = time_by_turns(work, ways, rounds=rounds, calls=500)
    for title, times in zip(["While it runs", "With the stop"], both, strict=True):
        print(f"  {title:30} {'ns':>6}  ratio to torch.profiler (target 0.333)")
        for name in list(ways)[1:]:
            line = f"    {name:28} {statistics.median(added(times, name)) / operators:6.0f}"
            if not name.startswith("torch"):
                peer = "torch.profiler with shapes" if "shapes" in name else "torch.profiler"
                pairs = zip(added(times, name), added(times, peer), strict=True)
                line += "  " + median_with_interval(
                    [ours / theirs for ours, theirs in pairs], ".3f"
                )
            print(line)


def training_step(model: torch.nn.Module, batch: torch.Tensor) -> Work:
    optimizer = torch.optim.Adam(model.parameters())
    labels = torch.randint(10, batch.shape[:1])

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(batch), labels).backward()
        optimizer.step()

    return step


def training_steps() -> dict[str, Work]:
    nn = torch.nn
    layer = nn.TransformerEncoderLayer(64, 4, 256, batch_first=True)
    transformer = nn.Sequential(
        nn.Embedding(1000, 64), nn.TransformerEncoder(layer, 2), nn.Flatten(), nn.Linear(2048, 10)
    )
    perceptron = nn.Sequential(
        nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)
    )
    return {
        "a two-layer transformer": training_step(transformer, torch.randint(1000, (8, 32))),
        "a three-layer perceptron": training_step(perceptron, torch.randn(32, 64)),
    }


def bench_training(title: str, step: Work, rounds: int) -> None:
    for _ in range(5):
        step()
    counts = count_operators(step)
    seconds = recfn.Timer(step).blocked_autorange().median
    ways: Ways = {
        "bare": nullcontext,
        "Statistics, budget=1%": lambda: recfn.Statistics(torch_ops=True, overhead_budget=0.01),
        "Statistics, every call": lambda: recfn.Statistics(torch_ops=True),
        "torch.profiler": lambda: torch_profiler(False),
    }
    both = time_by_turns(step, ways, rounds=rounds, calls=math.ceil(0.06 / seconds), settle=0.25)
    bare = statistics.median(both[0]["bare"])
    print(
        f"A training step of {title}: {bare / 1e6:.2f} ms, with {counts.total()} calls of "
        f"{len(counts)} operators, the same in both profilers"
    )
    print(f"  {'':24} {'while it runs':28} with the stop")
    for name in list(ways)[1:]:
        line = f"  {name:24}"
        for times in both:
            pairs = zip(added(times, name), times["bare"], strict=True)
            line += f" {median_with_interval([more / less for more, less in pairs], '+.1%'):28}"
        print(line.rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--part", choices=["operator", "training"], help="run only this one")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or it prints two lines for each recording.
    torch.manual_seed(1)
    torch.set_num_threads(1)
    gc.disable()
    print(f"PyTorch {torch.__version__}; medians of {options.rounds} rounds, with 95% intervals")
    if options.part != "training":
        bench_operator(options.rounds)
    if options.part != "operator":
        for title, step in training_steps().items():
            bench_training(title, step, options.rounds)


if __name__ == "__main__":
    main()
