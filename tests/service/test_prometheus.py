"""A real Prometheus scrapes two copies of the service, and PromQL adds them up."""

import bisect
import contextlib
import json
import math
import os
import re
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.parse
from pathlib import Path

from shop import LOOPBACK, get, need, open_shop, running

HISTOGRAM = "recfn_scope_duration_seconds"
REQUESTS = '{service="shop",scope="request"}'


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def prometheus_scraping(ports):
    targets = [f"{LOOPBACK}:{port}" for port in ports]
    job = {"job_name": "shop", "static_configs": [{"targets": targets}]}
    config = {"global": {"scrape_interval": "250ms"}, "scrape_configs": [job]}
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yml").write_text(json.dumps(config))
        command = [
            need("prometheus"),
            f"--config.file={folder}/config.yml",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address={LOOPBACK}:{port}",
            "--log.level=error",
        ]
        with running(command):
            yield port


def query(port, expression):
    """The one number that the expression gives, or None while there is none."""
    try:
        response, body = get(port, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
    except ConnectionError:
        return None
    results = json.loads(body)["data"]["result"] if response.status == 200 else []
    return float(results[0]["value"][1]) if results else None


class FleetTest(unittest.TestCase):
    def test_promql_gives_the_total_count_and_the_p99_of_two_copies(self):
        program = need(os.environ["RECFN_SHOP"])
        with (
            open_shop(program) as calm,
            open_shop(program) as troubled,
            prometheus_scraping([calm.port, troubled.port]) as prometheus,
        ):
            # One request in fifty is the wholesaler's, and all of those go to one copy.
            times = []
            for number in range(1, 501):
                shop = troubled if number % 5 in (0, 1) else calm
                times.append(shop.order_time(0 if number % 50 == 0 else number))
                time.sleep(0.005)  # At this pace no budget throttles the requests.

            count = f"sum({HISTOGRAM}_count{REQUESTS})"
            deadline = time.monotonic() + 120
            while query(prometheus, count) != 500 and time.monotonic() < deadline:
                time.sleep(0.1)
            self.assertEqual(query(prometheus, count), 500)
            self.assertEqual(query(prometheus, f"count({HISTOGRAM}_count{REQUESTS})"), 2)
            buckets = f"sum by (le) ({HISTOGRAM}_bucket{REQUESTS})"
            p99 = query(prometheus, f"histogram_quantile(0.99, {buckets})")
            seconds = query(prometheus, f"sum({HISTOGRAM}_sum{REQUESTS})")
            _, text = get(troubled.port, "/metrics")

        bounds = sorted({float(bound) for bound in re.findall(r'le="([^"]+)"', text)})
        true_p99 = sorted(times)[math.ceil(0.99 * len(times)) - 1]
        distance = bisect.bisect_left(bounds, p99) - bisect.bisect_left(bounds, true_p99)
        self.assertLessEqual(abs(distance), 1, f"PromQL: {p99}, truth: {true_p99}")
        self.assertTrue(0.5 * sum(times) < seconds < 1.01 * sum(times), (seconds, sum(times)))

        series = [line.rpartition(" ")[0] for line in text.splitlines() if line[0] != "#"]
        self.assertEqual(len(series), len(set(series)))
        subprocess.run([need("promtool"), "check", "metrics"], input=text, text=True, check=True)
