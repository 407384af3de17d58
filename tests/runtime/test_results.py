"""A run's results survive its endings, and the other processes of its job."""

import os
import signal
import time

from awkward import HAS_GLIBC, HOST, ON_LINUX, PRODUCTION, Case

ALL = "summary=s.csv,out=run.json,metrics=m.prom"
ONLY_ON_LINUX = ["TERM sent by a thread that then exits", "TERM raised again by a handler"]


class Endings(Case):
    def test_every_file_is_written(self):
        for host in (
            "INT",
            "TERM",
            "HUP",
            "TERM beside a busy heap",
            "exit in a handler",
            "results before _exit",
            *(ONLY_ON_LINUX if ON_LINUX else []),
            *(["TERM inside malloc"] if HAS_GLIBC else []),
        ):
            with self.subTest(host):
                self.new_folder()
                self.run_host(host, ALL)
                self.assertEqual(self.files(), ["m.prom", "run.json", "s.csv"])
                self.assertEqual(self.calls("s.csv"), 20)
                self.assertEqual(self.text("run.json").count('"name":"work"'), 20)
                self.assertIn('_count{scope="work",category="default"} 20\n', self.text("m.prom"))

    def test_the_table_is_printed_once(self):
        for host in ("TERM", "exit in a handler", "results before _exit"):
            self.run_host(host, "summary")
            self.assertEqual(self.err.count("20 scopes measured"), 1, host)

    if ON_LINUX and HAS_GLIBC:

        def test_results_that_cannot_be_had_are_missed_aloud(self):
            self.assertEqual(self.run_host("exit in a handler inside malloc", "summary"), 7)
            self.assertIn(
                "cannot write the results: exit() was called by a signal handler", self.err
            )

    def test_open_scopes_count_with_their_time_so_far(self):
        for options in ("summary=s.csv", "summary=s.csv,group=thread"):
            self.run_host("exit inside scopes", options)
            whole = self.rows("s.csv")["whole run"]
            self.assertEqual((whole["calls"], whole["unfinished"]), ("1", "1"))
            self.assertLess(int(whole["self_ns"]), int(whole["total_ns"]))

    def test_a_second_signal_ends_the_writing_and_nothing_is_left_behind(self):
        for name in ("first.csv", "never.json"):
            os.mkfifo(self.folder / name)
        host = self.start("TERM", "summary=first.csv,out=never.json")
        self.assertIn("work", self.text("first.csv"))
        host.send_signal(signal.SIGINT)
        self.assertEqual(host.wait(timeout=8), -signal.SIGTERM)
        self.finish(host)
        self.assertEqual(self.files(), ["first.csv", "never.json"])

    def test_every_leaves_a_summary_after_sigkill(self):
        host = self.start("waits", "summary=s.csv,every=1ms")
        while "s.csv" not in self.files() or "work,default,,,20," not in self.text("s.csv"):
            self.assertIsNone(host.poll())
            time.sleep(0.001)
        host.kill()
        self.finish(host)
        self.assertEqual(self.calls("s.csv"), 20)

    if HAS_GLIBC:

        def test_a_daemon_is_the_same_run(self):
            self.run_host(
                "daemon", f"{PRODUCTION},summary=s.csv,out=run.json,throttle_trace,budget=100%"
            )
            self.assertEqual(self.files(), ["m.prom", "run.json", "s.csv"])
            self.assertEqual(self.rows("s.csv")["whole run"]["unfinished"], "0")
            self.assertIn('scope="whole run"', self.text("m.prom"))
            self.run_host("daemon", ALL)
            self.assertEqual(self.calls("s.csv"), 1020)
            self.assertEqual(self.text("run.json").count('"name":"work"'), 1020)

    if ON_LINUX:

        def test_a_child_takes_over_the_metrics_of_a_parent_that_is_gone(self):
            self.run_host("daemon by hand", "metrics=m.prom")
            self.assertIn('_count{scope="work",category="default"} 1000\n', self.text("m.prom"))


class Jobs(Case):
    def all_calls(self):
        return sorted(self.calls(name) for name in self.files())

    def test_a_forked_child_writes_only_what_is_its_own(self):
        self.run_host("child gets TERM", ALL)
        self.assertEqual(self.files(), ["m.prom", "run.json", "s.csv"])
        self.new_folder()
        self.run_host("child works and gets TERM", "summary=s.csv")
        self.assertEqual(self.all_calls(), [5, 20])
        self.run_host("child works and gets TERM", "metrics=m.prom")
        self.assertIn("put %p in the path", self.err)

    def test_a_helper_leaves_the_path_to_the_program_that_started_it(self):
        self.run_host("starts a helper", "summary=s.csv")
        self.assertEqual((self.calls("s.csv"), self.all_calls()), (20, [20, 21]))

    def test_processes_that_run_side_by_side_keep_a_file_each(self):
        hosts = [self.start("waits", "summary=s.csv") for _ in range(6)]
        for host in hosts:
            host.stdout.readline()
        for host in hosts:
            host.send_signal(signal.SIGTERM)
        for host in hosts:
            self.assertEqual(host.wait(timeout=60), -signal.SIGTERM)
            self.finish(host)
        self.assertEqual(self.all_calls(), [20] * 6)

    if ON_LINUX:

        def test_the_programs_of_one_script_keep_a_file_each(self):
            try:
                os.setxattr(self.folder, "user.probe", b"")
            except OSError:
                self.skipTest("the file system has no extended attributes")
            self.run_host(HOST, "summary=s.csv", ("sh", "-c", '"$0" returns; "$0" helper; true'))
            self.assertEqual(self.all_calls(), [20, 21])
            self.assertIn("since another process has written", self.err)

    def test_a_later_run_replaces_the_file(self):
        for host in ("returns", "helper"):
            self.run_host(host, "summary=s.csv")
        self.assertEqual(self.all_calls(), [21])

    def test_a_variable_goes_into_paths_and_labels(self):
        options = "summary=s-%q{RANK}.csv,metrics=m-%q{RANK}.prom,label=rank:%q{RANK}"
        self.run_host("returns", options, RANK="3%p")
        self.assertEqual(self.files(), ["m-3%p.prom", "s-3%p.csv"])
        self.assertIn('{rank="3%p",scope="work"', self.text("m-3%p.prom"))

    def test_a_missing_variable_is_named_and_loses_nothing(self):
        host = self.start("returns", "summary=s-%q{NO_SUCH_RANK}.csv")
        self.finish(host)
        self.assertIn("%q{NO_SUCH_RANK}, which is not set", self.err)
        self.assertEqual(self.files(), [f"s-{host.pid}.csv"])
