"""Runs the example service on loopback, for its tests and its benchmark."""

import contextlib
import http.client
import os
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"


def need(program: str) -> str:
    """The program's path. Without it a test skips, or fails if RECFN_NO_SKIP is 1."""
    found = shutil.which(program)
    if found is None:
        failure = RuntimeError if os.environ.get("RECFN_NO_SKIP") == "1" else unittest.SkipTest
        raise failure(f"{program} is missing")
    return found


def get(port: int, path: str) -> tuple[http.client.HTTPResponse, str]:
    with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response, response.read().decode()


@contextlib.contextmanager
def running(command: list[str], **options: object) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, text=True, **options) as process:  # type: ignore[call-overload]
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            except subprocess.TimeoutExpired:
                process.kill()


@dataclass
class Shop:
    process: "subprocess.Popen[str]"
    folder: Path
    port: int = 0

    def next_line(self) -> str:
        assert self.process.stdout is not None
        return self.process.stdout.readline().strip()

    def order_time(self, customer: int) -> float:
        """Makes a request, and gives the seconds that it took by the service's own stopwatch."""
        response, body = get(self.port, f"/orders?customer={customer}")
        if response.status != 200 or len(body.splitlines()) != 10:
            raise RuntimeError(f"bad answer {response.status}: {body}")
        return float(response.headers["Server-Timing"].partition("dur=")[2]) / 1000


@contextlib.contextmanager
def open_shop(program: str, *arguments: str) -> Iterator[Shop]:
    command = [os.path.abspath(program), "0", *arguments]
    with (
        tempfile.TemporaryDirectory() as folder,
        running(command, cwd=folder, stdout=subprocess.PIPE) as process,
    ):
        shop = Shop(process, Path(folder))
        shop.port = int(shop.next_line().rpartition(":")[2])
        yield shop
