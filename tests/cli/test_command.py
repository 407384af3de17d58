"""The recfn command, run as a user runs it."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = os.environ["RECFN_COMMAND"]
JOB = os.environ["RECFN_JOB"]


def read_until(screen, text):
    shown = b""
    while text not in shown:
        shown += os.read(screen, 4096)
    return shown


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a, 100%p ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.temporary)}

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def start(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen(
            [COMMAND, *words], cwd=self.folder, env=self.environment, text=True, **options
        )

    def recfn(self, *words, code=0):
        process = self.start(*words)
        self.out, self.err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, code, self.err)

    def record(self, name, calls):
        flag = "--summary" if name.endswith(".json") else "--out"
        self.recfn("run", flag, name, "--", JOB, str(calls))

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def calls(self, name):
        return [row["calls"] for row in self.read(name)["rows"] if row["name"] == "step"]


class Run(Case):
    def test_prints_one_table_for_all_processes(self):
        self.recfn("run", "--", "sh", "-c", '"$0" 3 fork; "$0" 4; echo own output', JOB)
        self.assertEqual(re.findall(r"^step +(\d+)", self.err, re.MULTILINE), ["10"])
        self.assertEqual(self.out, "own output\n")

    if os.environ["RECFN_SYSTEM"] == "linux":

        def test_waits_for_a_process_that_outlives_the_program(self):
            self.recfn("run", "--wait=60s", "--summary=s.json", JOB, "3", "orphan")
            self.assertEqual((self.calls("s.json"), self.err), ([6], ""))

    def test_keeps_processes_apart_on_request(self):
        self.recfn("run", "--group", "process", "--summary", "s.json", "--", JOB, "3", "fork")
        self.assertEqual(self.calls("s.json"), [3, 3])
        self.assertRegex(self.read("s.json")["rows"][0]["thread"], r"^cli_job \(\d+\)$")

    def test_writes_one_trace_for_all_processes(self):
        self.recfn("run", "--out", "t.json", "--", JOB, "3", "fork")
        steps = [event for event in self.read("t.json")["traceEvents"] if event["name"] == "step"]
        self.assertEqual((len(steps), len({step["pid"] for step in steps})), (6, 2))

    def test_passes_values_and_arguments_on_as_they_are(self):
        self.recfn("run", "--names", "a, b", "--summary", "x, y.json", "--", JOB, "2")
        self.assertEqual([row["name"] for row in self.read("x, y.json")["rows"]], ["a, b"])
        for dashes in (["--"], []):
            self.recfn("run", "--tree", *dashes, "echo", "diff", "--limit", "--", "-h", "[a,b]")
            self.assertEqual(self.out, "diff --limit -- -h [a,b]\n")

    def test_has_a_flag_for_every_option_of_the_variable(self):
        listed = subprocess.run([JOB, "0"], env={"RECFN": "help"}, capture_output=True, text=True)
        names = re.findall(r"^  (\w+)", listed.stderr, re.MULTILINE)
        self.assertGreater(len(names), 30)
        self.recfn("run", "--help")
        self.assertEqual([name for name in names if f"--{name}" not in self.out], [])

    def test_passes_on_the_exit_status(self):
        self.recfn("run", JOB, "1", "fail", code=7)
        self.recfn("run", JOB, "1", "kill", code=-signal.SIGKILL)
        self.assertIn("no results", self.err)

    def test_passes_on_a_signal_and_still_gives_the_result(self):
        process = self.start("run", "--", JOB, "5", "pause")
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.terminate()
        self.assertRegex(process.communicate(timeout=120)[1], r"\nstep +5 ")
        self.assertEqual(process.returncode, -signal.SIGTERM)

    def test_ctrl_c_on_a_terminal_still_gives_the_result(self):
        process, screen = pty.fork()
        if process == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(COMMAND, [COMMAND, "run", JOB, "5", "pause"], self.environment)
        self.addCleanup(os.close, screen)
        read_until(screen, b"ready")
        os.write(screen, b"\x03")
        self.assertRegex(read_until(screen, b"measured"), rb"\nstep +5 ")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), -signal.SIGINT)

    def test_says_that_a_program_has_no_guards(self):
        for program in (["true"], [JOB, "0"]):
            self.recfn("run", "--", *program)
            self.assertIn("has no guards", self.err)

    def test_refuses_a_mistake_before_it_runs_anything(self):
        for flags, complaint in [
            (["--sort", "size"], "sort takes name, calls"),
            (["--sotr=self"], "unknown flag '--sotr=self'"),
            (["--out", "none/t.json"], "none/t.json': No such file"),
            (["--ring", "1M"], "no effect without flight"),
        ]:
            self.recfn("run", *flags, "--", "echo", "ran", code=2)
            self.assertIn(complaint, self.err)
            self.assertEqual(self.out, "")
        self.recfn("run", "--", "./absent", code=2)
        self.assertIn("cannot run './absent': No such file", self.err)


class Report(Case):
    def test_merges_traces_and_summaries(self):
        self.record("a.json", 2)
        self.record("b.pftrace", 3)
        self.recfn("report", "a.json", "b.pftrace", "--sort", "name", "--reverse", "--limit", "1")
        self.assertRegex(self.out, r"-\nstep +5 .*\n-")
        self.recfn("report", "--out", "all.json", "b.pftrace", "a.json", "--group", "process")
        self.assertEqual((sorted(self.calls("all.json")), self.out), ([2, 3], ""))
        self.recfn("report", "a.json", "--out", "t.pftrace", code=2)
        self.assertIn("'a.json' is a summary", self.err)

    def test_converts_a_trace(self):
        self.record("a.pftrace", 3)
        self.recfn("report", "a.pftrace", "--out", "t.json.gz")
        self.recfn("report", "t.json.gz", "--summary=s.json")
        self.assertEqual(self.calls("s.json"), [3])

    def test_refuses_a_flag_that_no_output_would_show(self):
        self.record("a.pftrace", 3)
        self.record("a.json", 2)
        for flag in "--sort=self", "--reverse", "--limit=1", "--tree", "--locations":
            for source, out in ("a.pftrace", "t.json"), ("a.json", "t.html"):
                self.recfn("report", source, flag, "--out", out, code=2)
                self.assertIn(flag.split("=")[0] + " applies only to a table", self.err)
        self.recfn("report", "a.pftrace", "--group", "thread", "--out", "t.html", code=2)
        self.assertIn("--group does not apply to a trace", self.err)
        self.assertEqual(list(self.folder.glob("t.*")), [])
        self.recfn("report", "a.pftrace", "--group", "thread", "--summary=t.html")
        self.recfn("report", "a.json", "--limit=1", "--out", "t.json")

    def test_aligns_a_name_whose_accent_is_a_character_of_its_own(self):
        events = [{"ph": "X", "ts": 0, "dur": 1, "name": name} for name in ("cafe\u0301", "cafe")]
        (self.folder / "a.json").write_text(json.dumps(events))
        self.recfn("report", "a.json")
        self.assertRegex(self.out, r"\ncafe( +1 ).*\ncafe\u0301\1")

    def test_reads_a_gzipped_summary_from_a_pipe(self):
        self.record("a.json", 2)
        packed = gzip.compress((self.folder / "a.json").read_bytes())
        table = subprocess.check_output([COMMAND, "report", "/dev/stdin"], input=packed)
        self.assertRegex(table, rb"\nstep +2 ")

    def test_names_what_is_cut_off_or_skipped_in_a_folder(self):
        self.recfn("run", "--out", "cut.json", "--", JOB, "50")
        whole = (self.folder / "cut.json").read_bytes()
        (self.folder / "cut.json").write_bytes(whole[: len(whole) // 2])
        (self.folder / "other.json").write_text('{"name": "package"}')
        self.recfn("report", ".")
        self.assertRegex(self.err, r"cut.json' was cut off.*\n.*skipping './other.json'")
        self.recfn("report", "cut.json", "other.json", code=2)

    def test_warns_of_likely_slips(self):
        self.record("a.json", 1)
        self.record("a.pftrace", 1)
        self.recfn("report", "a.json", "a.pftrace", "--sort", "self_cpu")
        self.assertIn("'a.json' and 'a.pftrace' may be the same run", self.err)
        self.assertIn("The column to sort by was not measured", self.out)
        self.recfn("report", "a.json", "--summary", "a.csv", code=2)
        self.assertIn("use --summary=FILE", self.err)
        self.recfn("report", "a.json", "--fast", code=2)
        self.assertIn("see recfn report --help", self.err)

    def test_names_a_file_that_it_cannot_read(self):
        self.recfn("report", "absent.json", code=2)
        self.assertRegex(self.err, "^recfn: .*absent.json.*No such file")


class Diff(Case):
    def record_with_total(self, name, total):
        self.record(name, 1)
        summary = self.read(name)
        for row in summary["rows"]:
            row["total_ns"] = row["sum_ns"] = total
        (self.folder / name).write_text(json.dumps(summary, sort_keys=True, indent=1))

    def test_compares_files_and_folders_and_fails_only_beyond_a_margin(self):
        for side, totals in {"old": (1000, 1002), "new": (2000, 2002)}.items():
            (self.folder / side).mkdir()
            for total in totals:
                self.record_with_total(f"{side}/{total}.json", total)
        self.recfn("diff", "old/1000.json", "new/2000.json")
        self.assertRegex(self.out, r"step +each call slower +\+1.00 us +\+100.0%")
        self.recfn("diff", "old", "new", "--margin", "5%", "--out", "d.json", code=1)
        self.assertEqual(self.read("d.json")["runs_after"], 2)
        self.recfn("diff", "--before", "new", "--after", "old", "--margin=5%", "--out", "d.md")
        self.assertIn("| `step` | each call faster |", (self.folder / "d.md").read_text())
        self.recfn("diff", "old", code=2)
        self.recfn("diff", "old", "new", "--out", "d.pdf", code=2)

    def test_has_colour_only_on_a_terminal(self):
        self.record_with_total("a.json", 1000)
        self.record_with_total("b.json", 2000)
        for refusal in ("", "1"):
            self.environment |= {"TERM": "xterm", "NO_COLOR": refusal}
            screen, terminal = pty.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, terminal)
            self.start("diff", "a.json", "b.json", stdout=terminal).communicate(timeout=120)
            shown = read_until(screen, b"noise")
            self.assertEqual(b"\x1b[31mstep" in shown, not refusal)


class Itself(Case):
    def test_ignores_the_variable(self):
        self.environment["RECFN"] = "summary,nonsense"
        self.recfn("--version")
        self.assertRegex(self.out, r"^recfn \d+\.\d+\.\d+\n$")
        self.assertEqual(self.err, "")

    def test_needs_a_verb(self):
        self.recfn(code=2)
        self.assertIn("Examples:", self.err)
        self.recfn("jump", code=2)
        self.assertIn("jump", self.err)


if __name__ == "__main__":
    unittest.main()
