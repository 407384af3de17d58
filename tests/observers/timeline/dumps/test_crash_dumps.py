"""Crashes a program under a flight recorder, and reads what it left behind."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import perfetto_engine


class CrashDumps(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.dump = self.folder / "dump-crash.json"

    def crash(self, how, where="main", path="dump-%n.pftrace"):
        command = [os.environ["RECFN_CRASHING_PROGRAM"], how, self.folder / path, where]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)

    def events(self):
        return json.loads(self.dump.read_text(encoding="utf-8"))

    def labels(self):
        [labels] = [e["args"]["labels"] for e in self.events() if e["name"] == "process_labels"]
        return labels

    def check_in_perfetto(self, how, where, died_of):
        self.assertEqual(self.crash(how, where).returncode, -died_of)
        self.assertIn(f"crash: {died_of.name} in running", self.labels())
        slices = perfetto_engine.slices(self.dump)
        self.assertEqual(len(slices), sum(e["ph"] in "Xi" for e in self.events()))
        [crash] = [s for s in slices if s.name.startswith("crash: ")]
        stack = [(s.name, s.depth) for s in slices if s.tid == crash.tid and s != crash]
        self.assertEqual(stack[:2], [("outer", 0), ("running", 1)])
        self.assertEqual(stack[-1], ("running", len(stack) - 1))
        others = {(s.name, s.depth) for s in slices if s.tid != crash.tid}
        self.assertIn(("bystander", 0), others)
        self.assertLessEqual(others, {("bystander", 0), ("turn", 1), ("part", 2)})

    def test_a_segfault_names_the_running_scope(self):
        self.check_in_perfetto("segfault", "main", signal.SIGSEGV)

    def test_an_abort_names_the_running_scope(self):
        self.check_in_perfetto("abort", "thread", signal.SIGABRT)

    def test_a_stack_overflow_on_the_main_thread_names_the_running_scope(self):
        self.check_in_perfetto("overflow", "main", signal.SIGSEGV)

    def test_runaway_scopes_on_another_thread_keep_both_ends_of_their_stack(self):
        self.check_in_perfetto("overflow-in-scopes", "thread", signal.SIGSEGV)
        self.assertIn("open scopes left out", self.labels())

    def test_a_crash_inside_malloc_names_the_running_scope(self):
        self.check_in_perfetto("malloc", "main", signal.SIGSEGV)

    def test_awkward_names_and_every_kind_of_event_survive(self):
        self.assertEqual(self.crash("awkward").returncode, -signal.SIGSEGV)
        events = {event["name"]: event for event in self.events()}
        awkward = "".join(map(chr, range(1, 128))) + "\ufffd" * 128
        self.assertEqual(events[awkward]["args"], {"text": "caf\xe9 \ufffd\ufffd\ufffd"})
        self.assertEqual(
            events["moment"]["args"],
            {"nan": "NaN", "big": str(2**64 - 1), "shape": [2, 3], "ok": True},
        )
        self.assertEqual(events["running"]["args"], {"row": 7, "unfinished": True})
        slices, counters = perfetto_engine.query(
            self.dump, "select name, depth from slice", "select value from counter"
        )
        for expected in (["pending", 0], ["ended early", 1], ["outlasts", 2], ["running", 3]):
            self.assertIn(expected, slices)
        self.assertEqual(counters, [[2.5]])

    def test_a_fatal_signal_that_was_sent_still_kills(self):
        self.assertEqual(self.crash("sent").returncode, -signal.SIGBUS)
        self.assertIn("crash: SIGBUS in running", self.labels())

    def test_two_threads_that_crash_at_once_leave_one_whole_dump(self):
        self.assertEqual(self.crash("segfault", "two-threads").returncode, -signal.SIGSEGV)
        self.assertIn("crash: SIGSEGV in running", self.labels())

    def test_the_earlier_handler_runs_once_and_the_process_dies_of_the_same_signal(self):
        for how in ("handler-returns", "handler-reraises", "handler-runs-once"):
            with self.subTest(how):
                done = self.crash(how)
                self.assertEqual(done.returncode, -signal.SIGSEGV)
                self.assertEqual(done.stdout, "earlier handler\n")
                self.assertIn("in running", self.labels())
                self.dump.unlink()

    def test_faults_that_the_earlier_handler_deals_with_are_survived_again_and_again(self):
        for how in ("handler-mends", "handler-mends-reads", "handler-jumps"):
            with self.subTest(how):
                self.assertEqual(self.crash(how).returncode, 0)

    def test_the_limit_on_file_sizes_does_not_change_the_signal(self):
        done = self.crash("small-files")
        self.assertEqual(done.returncode, -signal.SIGSEGV)
        self.assertIn("cannot write the dump", done.stderr)

    def test_a_dump_states_its_losses(self):
        self.crash("long-input")
        self.assertIn("arguments dropped: 1", self.labels())

    def test_a_forked_child_dumps_its_own_events(self):
        child, died_of = self.crash("segfault", "child", "%p.json.gz").stdout.split()
        self.assertEqual(int(died_of), signal.SIGSEGV)
        self.dump = self.folder / f"{child}.json"
        scopes = [(e["name"], e["pid"]) for e in self.events() if e["ph"] == "X"]
        self.assertEqual(scopes, [("outer", int(child)), ("running", int(child))])

    def test_a_dump_that_cannot_be_written_is_reported_and_changes_nothing_else(self):
        done = self.crash("abort", path="missing/dump.json")
        self.assertEqual(done.returncode, -signal.SIGABRT)
        self.assertIn("missing/dump.json", done.stderr)
