"""What a service leaves on: statistics under a budget, a metrics file and a flight recorder."""

import signal
import time

import recfn

statistics = recfn.Statistics(overhead_budget=0.01)
recfn.MetricsWriter(statistics, "service.prom", interval=15, labels={"service": "shop"})
recfn.FlightRecorder(
    dump_path="flight-%p-%n.json",
    slow_scopes={"request": 0.05},
    dump_signal=signal.SIGUSR2,
    dump_on_crash=True,
    on_dump=lambda dump: print(f"wrote {dump.path}: {dump.reason}"),
)

for number in range(100):
    with recfn.record_function("request", {"number": number}), recfn.record_function("query"):
        time.sleep(0.1 if number == 42 else 0)

print(statistics.snapshot().table(sort_by="max"))
