"""A host ends the same way, with the same output and files, under each RECFN mode as without."""

import json
import os
import signal

from awkward import HAS_GLIBC, ON_LINUX, PRODUCTION, Case

MODES = [
    "summary",
    "summary=s.csv,every=1ms",
    "out=run.json,inputs",
    "summary,group=thread",
    "flight=dump-%n.json",
    PRODUCTION,
]
# With how each ends without recfn.
HOSTS = {
    "returns": 0,
    "segfault": -signal.SIGSEGV,
    "abort": -signal.SIGABRT,
    "abort handler returns": 0,
    "memory error": -signal.SIGBUS,
    "exit during a crash": -signal.SIGSEGV,
    "exit during a handled crash": -signal.SIGSEGV,
    "full stderr": 0,
    "segfault with full stderr": -signal.SIGSEGV,
    "TERM with full stderr": -signal.SIGTERM,
    "stderr reused": 0,
    "no stderr from the start": 0,
    "INT": -signal.SIGINT,
    "TERM": -signal.SIGTERM,
    "HUP": -signal.SIGHUP,
    "hangup ignored": 0,
    "TERM beside a busy heap": -signal.SIGTERM,
    "TERM raised again by a handler": -signal.SIGTERM,
    "exit in a handler": 7,
    "exit inside scopes": 5,
    "pthread_exit": 0,
    "child counts its threads": 0,
    "child gets TERM": 0,
    "daemon": 0,
    "starts a helper": 0,
}
if ON_LINUX:
    HOSTS |= {
        "_exit during a crash": -signal.SIGSEGV,
        "TERM sent by a thread that then exits": -signal.SIGTERM,
        "handles what has the default action": 0,
    }
if HAS_GLIBC:
    HOSTS |= {
        "stderr closed by stdio": 0,
        "TERM inside malloc": -signal.SIGTERM,
        "calls the replaced handler": 0,
        "exit in a handler inside malloc": 7,
    }


class SameEnding(Case):
    def outcome(self, host, options):
        self.new_folder()
        status = self.run_host(host, options)
        own = {name: self.text(name) for name in self.files() if name.startswith("host")}
        return status, self.out, own

    def test_every_host_in_every_mode(self):
        for host, status in HOSTS.items():
            without = self.outcome(host, "off")
            self.assertEqual(without[0], status, host)
            for options in MODES:
                with self.subTest(host=host, options=options):
                    self.assertEqual(self.outcome(host, options), without)

    if ON_LINUX:

        def test_a_host_that_has_recfn_through_another_library_finds_the_default_actions_too(self):
            command = (os.environ["RECFN_INDIRECT_HOST"],)
            status = self.run_host("handles what has the default action", "summary", command)
            self.assertEqual((status, self.out), (0, "was the default\nhandled\n"))
            status = self.run_host("TERM raised again by a handler", "summary=s.csv", command)
            self.assertEqual((status, self.calls("s.csv")), (-signal.SIGTERM, 20))

    def test_a_crash_dump_is_whole_though_the_host_tries_to_exit(self):
        for host in filter(lambda name: "exit during" in name, HOSTS):
            self.outcome(host, "flight=dump-%n.json")
            self.assertGreater(len(json.loads(self.text("dump-crash.json"))), 100_000, host)

    def test_a_host_that_closes_all_descriptors_gets_neither_bytes_nor_a_close(self):
        os.mkfifo(self.folder / "pipe.json")
        self.assertEqual(self.run_host("closes descriptors", "flight=pipe.json"), 0)
        self.assertEqual(self.text("host.db"), "m" * 8)
        if ON_LINUX:
            self.assertGreater(len(json.loads(self.out)["traceEvents"]), 10_000)

    def test_memory_that_mlockall_would_lock_grows_with_use(self):
        def kib(options):
            self.run_host("quiet threads", options)
            return int(self.out.split()[0])

        without = kib("off")
        for options in MODES:
            self.assertLess(kib(options) - without, 16 * 1024 + 100 * 600, options)

    def test_a_dump_keeps_to_its_size_and_says_so(self):
        for host, name in (("busy threads dump", "1"), ("busy threads crash", "crash")):
            self.run_host(host, "flight=dump-%n.json,dump_size=512K")
            dump = json.loads(self.text(f"dump-{name}.json"))
            events = dump if name == "crash" else dump["traceEvents"]
            idle = [event for event in events if event["name"] == "idle"]
            self.assertTrue(30_000 < len(idle) <= 512 * 1024 / 8, len(idle))
            self.assertEqual(len({event["tid"] for event in idle}), 100)
            self.assertIn("to keep to dump_size", json.dumps(events))
        scopes = [event["name"] for event in events if event["ph"] == "X"]
        self.assertEqual(scopes[:15_000], ["work"] * 15_000)
