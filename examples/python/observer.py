"""Estimates the time in queries from one call in a hundred."""

import collections
import time

import recfn

seconds: dict[str, float] = collections.defaultdict(float)


def add_time(call: recfn.Call, began: float) -> None:
    seconds[call.name] += (time.perf_counter() - began) * call.weight


observer = recfn.Observer(
    lambda call: time.perf_counter(), add_time, sampling=0.01, categories="db"
)
with recfn.add_global_observer(observer):
    for _ in range(100_000):
        with recfn.record_function("query", category="db"):
            sum(range(20))

print(f"about {seconds['query']:.3f} s in {', '.join(seconds)}")
