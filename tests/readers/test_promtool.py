"""Prometheus's own checker must accept the metrics, whatever the names."""

import shutil
import subprocess

from described import AWKWARD, SavingTest, Trace, awkward_trace
from perfetto_engine import skip


class PromtoolTest(SavingTest):
    def setUp(self):
        if not shutil.which("promtool"):
            skip("promtool is not on PATH; Debian has it in the package prometheus")

    def checked_samples(self, trace):
        [path] = self.save(trace, "summary.prom")
        text = path.read_bytes()
        done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        lines = [line for line in text.decode().split("\n") if line and line[0] != "#"]
        samples = dict(line.rsplit(" ", 1) for line in lines)
        self.assertEqual(len(samples), len(lines), "a series appears twice")  # promtool misses it
        return samples

    def test_awkward_names_are_accepted_and_every_call_is_counted(self):
        trace = awkward_trace()
        alike = [b"", b"same \xff", b"same \xfe", "same \ufffd", b"\x01", b"\\x01"]
        for i, name in enumerate(alike):
            trace.add(name, 20_000 + 10 * i, 20_005 + 10 * i)
        samples = self.checked_samples(trace)
        counts = [int(n) for name, n in samples.items() if "_seconds_count{" in name]
        self.assertEqual(sum(counts), 2 * len(AWKWARD) + len(alike))
        self.assertEqual(max(counts), 3)

    def test_an_empty_summary_is_accepted(self):
        self.assertEqual(self.checked_samples(Trace(dropped=3))["recfn_dropped_scopes_total"], "3")
