"""Runs awkward_host.cpp in a folder of its own."""

import csv
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

HOST = os.environ["RECFN_AWKWARD_HOST"]
ON_LINUX = os.environ["RECFN_SYSTEM"] == "linux"
HAS_GLIBC = os.environ["RECFN_HAS_GLIBC"] == "1"
PRODUCTION = "metrics=m.prom,budget=1%,slow=request:250ms,crash,flight=dump-%n.json"


def default_signals():
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)


class Case(unittest.TestCase):
    def new_folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def setUp(self):
        self.new_folder()

    def start(self, host, options, command=(HOST,), **variables):
        process = subprocess.Popen(
            [*command, host],
            cwd=self.folder,
            env={**os.environ, "RECFN": options, **variables},
            preexec_fn=default_signals,
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        """Also waits for a daemon, which keeps the pipes open."""
        self.out, self.err = process.communicate("\n", timeout=30)
        return process.returncode

    def run_host(self, *args, **variables):
        return self.finish(self.start(*args, **variables))

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def text(self, name):
        return (self.folder / name).read_text()

    def rows(self, name):
        return {row["name"]: row for row in csv.DictReader(self.text(name).splitlines())}

    def calls(self, name):
        return int(self.rows(name)["work"]["calls"])
