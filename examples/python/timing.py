"""Times two ways to find the ten least numbers, and decides which is faster."""

import heapq
import random

import recfn

numbers = random.sample(range(10_000), 10_000)

whole = recfn.Timer(lambda: sorted(numbers)[:10], label="least ten", description="sorted")
heap = recfn.Timer(lambda: heapq.nsmallest(10, numbers), label="least ten", description="heap")

recfn.Compare(timer.adaptive_autorange(max_run_time=1) for timer in (whole, heap)).print()
print(recfn.compare_paired(whole, heap))

# A statement that changes its input gets a fresh one for each call, made untimed.
print(recfn.Timer(list.sort, make_input=numbers.copy, label="in place").timeit(20))
