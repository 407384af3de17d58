"""Loads the example service with wrk, on loopback.

throughput: requests a second with statistics and the flight recorder on, and with both off.
memory:     the service's resident memory over a long run with both on.
"""

import argparse
import contextlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "service"))

from shop import LOOPBACK, Shop, get, open_shop, running


def wrk(shop: Shop, seconds: int, *options: str) -> list[str]:
    url = f"http://{LOOPBACK}:{shop.port}/orders?customer=7"
    return ["wrk", "--threads=1", "--connections=4", f"--duration={seconds}s", *options, url]


def requests_per_second(shop: Shop, seconds: int) -> float:
    report = subprocess.run(wrk(shop, seconds), capture_output=True, text=True, check=True).stdout
    rate = re.search(r"Requests/sec:\s*([\d.]+)", report)
    if rate is None or "Non-2xx" in report:
        sys.exit(f"wrk met errors:\n{report}")
    return float(rate[1])


def throughput(program: str, seconds: int) -> None:
    with open_shop(program) as on, open_shop(program, "--unobserved") as off:
        rates: dict[int, list[float]] = {on.port: [], off.port: []}
        for turn in range(max(2, seconds // 2)):
            for shop in (on, off) if turn % 2 else (off, on):
                rates[shop.port].append(requests_per_second(shop, 1))
    ratios = [a / b for a, b in zip(rates[on.port], rates[off.port], strict=True)]
    low, middle, high = statistics.quantiles(ratios, n=4)
    print(f"everything off: {statistics.median(rates[off.port]):8.0f} requests/s")
    print(f"everything on:  {statistics.median(rates[on.port]):8.0f} requests/s")
    print(f"on / off: {middle:.3f} (quartiles {low:.3f} to {high:.3f}, {len(ratios)} rounds)")


def resident_kib(shop: Shop) -> int:
    status = Path(f"/proc/{shop.process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0])


def memory(program: str, seconds: int) -> None:
    """About a thousand requests a second, a scrape each second, and a slow request each tenth."""
    with contextlib.ExitStack() as stack:
        pause = stack.enter_context(tempfile.NamedTemporaryFile("w", suffix=".lua"))
        pause.write("function delay() return 3 end\n")
        pause.flush()
        shop = stack.enter_context(open_shop(program))
        load = wrk(shop, seconds + 60, f"--script={pause.name}")
        stack.enter_context(running(load, stdout=subprocess.DEVNULL))
        print("second  requests  resident KiB")
        start = time.monotonic()
        for second in range(1, seconds + 1):
            time.sleep(max(0.0, start + second - time.monotonic()))
            if second % 10 == 5:
                shop.order_time(0)
            served = re.search(
                r'_count\{.*scope="request".*\} (\d+)', get(shop.port, "/metrics")[1]
            )
            if served and second % max(1, seconds // 10) == 0:
                print(f"{second:6} {served[1]:>9} {resident_kib(shop):13}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["throughput", "memory"])
    parser.add_argument("program", help="the path of examples/service/shop in the build folder")
    parser.add_argument("--seconds", type=int, help="40 for throughput and 300 for memory")
    arguments = parser.parse_args()
    if arguments.seconds is not None and arguments.seconds < 1:
        parser.error("--seconds must be at least 1")
    for program in ("wrk", arguments.program):
        if shutil.which(program) is None:
            sys.exit(f"{program} is missing")
    if arguments.measure == "throughput":
        throughput(arguments.program, arguments.seconds or 40)
    else:
        memory(arguments.program, arguments.seconds or 300)


if __name__ == "__main__":
    main()
