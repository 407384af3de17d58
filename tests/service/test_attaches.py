"""Attaches to the loaded example service again and again, and kills the tool at random moments."""

import os
import random
import signal
import subprocess
import time
import unittest
from pathlib import Path

from attaching import COMMAND, holdings, until
from shop import LOOPBACK, need, open_shop, running

ATTACHES = 1000


def sockets_aside(pid):
    threads, descriptors, handlers = holdings(pid)
    folder = Path(f"/proc/{pid}/fd")
    # A socket may have been closed since it was listed.
    files = [n for n in descriptors if not (folder / n).is_socket() and (folder / n).exists()]
    return threads, files, handlers


def holdings_at_rest(pid, recfn_threads):
    """Waits until recfn's threads have named themselves, and none is writing a dump."""

    def look():
        held = sockets_aside(pid)
        return [name for name in held[0] if name.startswith("recfn")] == recfn_threads and held

    return until(look)


def resident_mebibytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


class Attaches(unittest.TestCase):
    def attach_once(self, shop, draw):
        words = draw.choice(
            [
                ["record", "--for=5ms"],
                ["record", "--for=5ms", "--inputs", "--summary", "--out=t.pftrace"],
                ["record", "--for=5ms", "--budget=0", "--group=thread"],
                ["top", "--for=4ms", "--refresh=2ms"],
            ]
        )
        command = [COMMAND, *words, "--wait=60s", str(shop.process.pid)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with running(command, cwd=shop.folder, **pipes) as tool:
            if draw.random() < 0.5:
                time.sleep(draw.uniform(0, 0.03))
                tool.kill()
            said = tool.communicate(timeout=120)[1]
        self.assertIn(tool.returncode, (0, -9), said)

    def test_the_service_answers_throughout_and_keeps_nothing(self):
        draw = random.Random(12)
        for arguments, threads in ((["--unobserved"], []), ([], ["recfn-budget", "recfn-dumps"])):
            with self.subTest(arguments), open_shop(os.environ["RECFN_SHOP"], *arguments) as shop:
                pid = shop.process.pid
                shop.order_time(1)
                before = holdings_at_rest(pid, threads)
                url = f"http://{LOOPBACK}:{shop.port}/orders?customer=1"
                load = [need("wrk"), "-t1", "-c2", "-d1h", "--timeout=60s", url]
                with running(load, stdout=subprocess.PIPE) as wrk:
                    for number in range(ATTACHES // 2):
                        self.attach_once(shop, draw)
                        if number == 20:
                            warm = resident_mebibytes(pid)
                    wrk.send_signal(signal.SIGINT)
                    self.assertNotRegex(wrk.communicate()[0], "Socket errors|Non-2xx")
                shop.order_time(1)
                until(lambda pid=pid, before=before: sockets_aside(pid) == before)
                self.assertLess(resident_mebibytes(pid), warm + 32)
