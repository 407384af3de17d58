"""recfn record, and top on a pipe."""

import json
import os
import signal
import subprocess

from attaching import COMMAND, Case, holdings, thread_names, until


class Record(Case):
    def test_counts_every_call_without_a_budget_and_leaves_nothing(self):
        for program in ("attach_host", "attach_static"):
            with self.subTest(program):
                self.start_host("work", program=program)
                before = holdings(self.host.pid)
                tool = self.start_exact_record("--summary=s.json", "--summary")
                self.assertEqual(holdings(self.host.pid)[1:], before[1:])
                self.ask("count")
                tool.send_signal(signal.SIGINT)
                self.finish(tool)
                self.assertEqual(self.rows("s.json")["counted"]["samples"], 100_000)
                self.assertRegex(self.out, r"counted +100000 ")
                self.assertEqual(self.ask("active"), 0)
                until(lambda before=before: holdings(self.host.pid) == before)

    def test_a_trace_has_the_hosts_process_and_the_inputs(self):
        self.start_host("work")
        tool = self.start_exact_record("--inputs", "--names=counted|outer", "--out=t.json")
        self.ask("count")
        tool.send_signal(signal.SIGTERM)
        self.finish(tool)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        scopes = [event for event in events if event["ph"] == "X"]
        self.assertEqual({scope["pid"] for scope in scopes}, {self.host.pid})
        self.assertEqual(sum(scope["name"] == "counted" for scope in scopes), 100_000)
        for scope in scopes:
            self.assertTrue(scope["name"] == "counted" or scope["args"]["size"] == 3, scope)

    def test_the_default_budget_thins_only_the_tools_figures(self):
        self.start_host("work", "observe")
        tool = self.start_tool("record", "--summary=s.json")
        until(lambda: "recfn-budget" in thread_names(self.host.pid))
        for _ in range(20):
            self.ask("count")
        tool.send_signal(signal.SIGINT)
        self.finish(tool)
        self.assertLess(self.rows("s.json")["counted"]["samples"], 2_000_000)
        self.assertEqual(self.ask("counted"), 2_000_000)

    def test_measures_cpu_time_and_says_what_allocations_need(self):
        self.start_host("work")
        has_hook = os.environ["RECFN_HAS_GLIBC"] == "1"
        self.refused("recfn run --allocations" if has_hook else "with glibc", "--allocations")
        tool = self.start_exact_record("--cpu", "--summary=s.json")
        self.ask("count")
        tool.send_signal(signal.SIGINT)
        self.finish(tool)
        self.assertGreater(self.rows("s.json")["counted"]["cpu_ns"], 0)

    def test_a_host_that_exits_hands_over_its_results(self):
        self.start_host("work")
        tool = self.start_exact_record("--summary=s.json")
        self.ask("count")
        self.tell("exit")
        self.finish(tool)
        self.assertEqual(self.host.wait(), 7)
        self.assertEqual(self.rows("s.json")["counted"]["calls"], 100_000)

    def test_ends_with_a_host_that_is_killed_or_replaced(self):
        for ending in (lambda: self.host.kill(), lambda: self.tell("exec")):
            self.start_host("work")
            tool = self.start_exact_record()
            ending()
            self.assertRegex(tool.communicate(timeout=120)[1], "has ended")

    def test_a_forked_child_is_not_observed(self):
        self.start_host("work")
        tool = self.start_tool("record", "--summary", "--out=t.pftrace")
        until(lambda: "recfn-budget" in thread_names(self.host.pid))
        self.assertEqual([self.ask("fork") for _ in range(5)], [0] * 5)
        tool.send_signal(signal.SIGINT)
        self.finish(tool)

    def test_the_host_lets_go_of_a_tool_that_is_killed_or_stopped(self):
        self.start_host("work")
        before = holdings(self.host.pid)
        for sent in (signal.SIGKILL, signal.SIGSTOP):
            tool = self.start_exact_record()
            tool.send_signal(sent)
            until(lambda: holdings(self.host.pid) == before)
            self.assertEqual(self.ask("active"), 0)
        tool.send_signal(signal.SIGCONT)
        self.assertIn("stopped recording", tool.communicate(timeout=120)[1])

    def test_a_request_that_no_guard_found_is_taken_back(self):
        self.start_host()
        before = holdings(self.host.pid)
        self.refused("ran no guard", "--wait=20ms")
        self.ask("count")
        self.assertEqual((holdings(self.host.pid), self.ask("active")), (before, 0))

    def test_only_one_tool_attaches_at_a_time(self):
        self.start_host("work")
        first = self.start_exact_record()
        self.refused("another recfn record or top")
        first.send_signal(signal.SIGINT)
        self.finish(first)

    def test_a_host_that_ignores_the_variable_refuses(self):
        self.start_host("work", program="attach_refusing")
        self.refused("RECFN_IGNORE_ENVIRONMENT")

    def test_mistakes_are_named(self):
        self.host = self.spawn(["sleep", "1000"])
        self.refused("--for takes a time", "--for=soon")
        self.refused("cannot write", "--out=missing/t.json")
        self.refused("the flags are too long", "--names=" + "n" * 5000)
        self.refused("has not loaded recfn")
        self.host.kill()
        self.host.wait()
        self.refused("no such process")
        said = subprocess.run([COMMAND, "top", "shop"], capture_output=True, text=True, check=False)
        self.assertIn("'shop' is not a process id", said.stderr)
        self.assertEqual(os.listdir(self.folder), [])


class PipedTop(Case):
    def test_prints_plain_tables_until_the_host_ends(self):
        self.start_host("work")
        tool = self.start_tool("top", "--refresh=20ms", "--tree")
        lines = []
        while not any(line.startswith("  inner ") for line in lines):
            lines.append(tool.stdout.readline())
            self.assertRegex(lines[-1], r"^[^\x1b]*\n$")
        self.tell("exit")
        self.finish(tool)
        self.assertIn("has ended", self.err)
