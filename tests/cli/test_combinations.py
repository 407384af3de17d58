"""Every option at once, under attaches, forks, signals, closed descriptors and failing writes.

The seed fixes the steps; their interleaving with recfn's threads is the machine's.
"""

import json
import os
import random
import resource
import signal
import time

from attaching import Case

OPTIONS = (
    "summary=s.json,every=20ms,out=run.pftrace,throttle_trace,metrics=m.prom,interval=20ms,"
    "budget=1%,cpu,allocations,inputs,flight=dump-%n.json,slow=request:1ms,signal,crash,"
    "dump_interval=1ms,dump_size=256K,allow_attach"
)
STEPS = ["request", "count", "threads", "fork", "close", "dump", "attach", "kill tool", "disk"]
UNLIMITED = resource.RLIM_INFINITY


class Combinations(Case):
    def limit_file_size(self, size):
        resource.prlimit(self.host.pid, resource.RLIMIT_FSIZE, (size, UNLIMITED))

    def end_tool(self):
        if self.tool:
            self.signalled.add(self.tool.pid)
            self.tool.kill()
            self.tool.communicate()

    def take(self, step, chance):
        if step == "fork":
            self.assertEqual(os.waitstatus_to_exitcode(self.ask("fork and exit")), 3)
        elif step == "close":
            self.assertEqual(self.ask("close all"), self.taken.count("close"))
        elif step == "dump":
            self.host.send_signal(signal.SIGUSR2)
        elif step == "attach":
            self.end_tool()
            self.tool = self.start_tool("record", "--cpu", "--allocations", "--out=tool.html")
        elif step == "kill tool":
            self.end_tool()
        elif step == "disk":
            self.limit_file_size(chance.choice([100, UNLIMITED]))
        else:
            self.ask(step)

    def run_round(self, seed):
        chance = random.Random(seed)
        self.setUp()
        variables = {"RECFN": OPTIONS, "LD_PRELOAD": os.environ["RECFN_HOOK"]}
        self.start_host("work", "allocate", cwd=self.folder, env=os.environ | variables)
        self.tool, self.taken, self.signalled = None, [], set()
        for step in ["request", *chance.sample(STEPS * 2, k=2 * len(STEPS))]:
            self.taken.append(step)
            self.take(step, chance)

        self.limit_file_size(UNLIMITED)
        status = (7, -signal.SIGTERM, -signal.SIGSEGV)[seed % 3]
        if status == 7:
            self.tell("exit")
        else:
            self.signalled.add(self.host.pid)
            self.host.send_signal(-status)
        self.assertEqual(self.host.wait(timeout=60), status)
        self.end_tool()

        self.assertEqual((self.folder / "host.db").read_text(), "m" * self.taken.count("close"))
        # A finished file has a hidden name for an instant, and only a signal may cut that short.
        for path in self.folder.glob(".*"):
            self.assertIn(int(path.name.split("-")[1]), self.signalled, path.name)
            self.assertGreater(path.stat().st_size, 0, path.name)
        for path in self.folder.glob("*.json"):
            self.assertTrue(json.loads(path.read_text()), path.name)
        if status == -signal.SIGSEGV:
            self.assertIn("crash: SIGSEGV", (self.folder / "dump-crash.json").read_text())
        else:
            request = self.rows("s.json")["request"]
            requests = self.taken.count("request")
            self.assertEqual((request["calls"], request["allocations"]), (requests, requests))
            self.assertGreater(request["blocked_ns"] + request["preempted_ns"], requests * 2e6)

    def test_the_host_lives_and_ends_as_it_should_and_its_results_are_whole(self):
        deadline = time.monotonic() + int(os.environ.get("RECFN_STRESS_SECONDS", 0))
        seed = 0
        while seed < 3 or time.monotonic() < deadline:
            with self.subTest(seed=seed):
                self.run_round(seed)
            self.doCleanups()
            seed += 1
