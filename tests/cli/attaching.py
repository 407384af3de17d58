"""What the tests of record and top share."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

COMMAND = os.environ["RECFN_COMMAND"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
if Path("/proc/sys/kernel/yama").exists():
    os.environ["RECFN"] = "allow_attach"


def until(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.002)
    return outcome


def thread_names(pid):
    names = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            names.append((task / "comm").read_text().strip())
        except (FileNotFoundError, ProcessLookupError):
            continue
    return sorted(names)


def holdings(pid):
    """The process's threads, descriptors and signal handlers."""
    status = Path(f"/proc/{pid}/status").read_text().splitlines()
    caught = int(next(line for line in status if line.startswith("SigCgt")).split()[1], 16)
    # The C library takes two signals for itself with its first thread.
    return thread_names(pid), sorted(os.listdir(f"/proc/{pid}/fd")), caught & ~(3 << 31)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def spawn(self, command, **options):
        process = subprocess.Popen(command, **(PIPES | options))
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def start_host(self, *orders, program="attach_host", **options):
        path = Path(os.environ["RECFN_HOSTS"], program)
        self.host = self.spawn([path], stdin=subprocess.PIPE, **options)
        for order in ("hello", *orders):
            self.ask(order)

    def tell(self, order):
        print(order, file=self.host.stdin, flush=True)

    def ask(self, order):
        self.tell(order)
        return int(self.host.stdout.readline())

    def start_tool(self, verb, *flags, **options):
        words = [COMMAND, verb, str(self.host.pid), "--wait=60s", *flags]
        return self.spawn(words, cwd=self.folder, **options)

    def start_exact_record(self, *flags):
        """Returns once it observes."""
        tool = self.start_tool("record", "--budget=0", *flags)
        until(lambda: self.ask("active"))
        return tool

    def finish(self, tool, code=0):
        self.out, self.err = tool.communicate(timeout=120)
        self.assertEqual(tool.returncode, code, self.err)

    def refused(self, cause, *flags, **options):
        self.finish(self.start_tool("record", "--for=1ms", *flags, **options), code=2)
        self.assertIn(cause, self.err)

    def rows(self, name):
        return {row["name"]: row for row in json.loads((self.folder / name).read_text())["rows"]}
