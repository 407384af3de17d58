"""recfn compare, run as a user runs it."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

COMMAND = os.environ["RECFN_COMMAND"]
UNMODIFIED = os.environ["RECFN_UNMODIFIED"]
LINKED = os.environ["RECFN_LINKED"]
TIMERS = os.environ["RECFN_TIMERS"]
JOB = os.environ["RECFN_JOB"]
# A sanitizer's own threads look like the benchmark's.
SANITIZED = os.environ["RECFN_SANITIZED"] == "1"
ODD_NAME = 'name/f<a, b>(x*)[1]{2}+?|^$\\."`&'


def side(program, **variables):
    return shlex.join([f"{name}={value}" for name, value in variables.items()] + [program])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a, 100%p ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *words):
        # So that a slow machine gets the same verdicts.
        patience = [] if "--max-time" in words else ["--max-time", "150s"]
        return subprocess.Popen(
            [COMMAND, "compare", "--out", "result.json", *patience, *words],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def finish(self, process, code):
        self.out, self.err = process.communicate(timeout=200)
        self.assertIn(process.returncode, code if isinstance(code, tuple) else [code], self.err)
        if (self.folder / "result.json").exists():
            self.report = json.loads((self.folder / "result.json").read_text())
            self.results = {
                each["name"].removesuffix("/manual_time"): each for each in self.report["results"]
            }

    def compare(self, *words, code):
        self.finish(self.start(*words), code)

    def column(self, key):
        return {name: result[key] for name, result in self.results.items()}

    def script(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)


class Unmodified(Case):
    program = UNMODIFIED
    method_for_cpu_time = "side_by_side"
    method_for_real_time = "one_at_a_time"

    def start(self, *words):
        # Manual times have no noise, so few launches will do.
        return super().start(*words, "--confidence", "1%")

    def sides(self, factor=1.25, **variables):
        new = side(self.program, NEW=1, FACTOR=factor, **variables)
        return side(self.program, **variables), new

    def assert_hanging_processes_end(self):
        processes = (self.folder / "hanging").read_text().split()
        self.assertEqual(len(processes), 2)
        wait_until(lambda: all(map(has_ended, processes)))

    def test_a_slower_benchmark_fails_and_unpaired_ones_are_listed(self):
        self.compare(*self.sides(), "--filter", "basic", code=1)
        verdicts = {"basic/changes": "slower", "basic/steady": "same"}
        self.assertEqual((self.report["version"], self.column("verdict")), (1, verdicts))
        for end in ("estimate", "low", "high"):
            self.assertAlmostEqual(self.results["basic/changes"]["ratio"][end], 1.25)
        self.assertEqual(self.report["only_in_old"], ["basic/removed/manual_time"])
        self.assertEqual(self.report["only_in_new"], ["basic/added/manual_time"])
        self.assertRegex(self.out, r"changes/manual_time +slower +real +\+25.0%.* 1.00 ms +1.25 ms")
        self.assertRegex(self.out, "\nLayout was not ruled out: .*recfn_add_layouts")
        self.assertIn("basic/steady/manual_time: same", self.err)

    def test_any_name_is_paired_with_itself_and_stays_text(self):
        outputs = ["--out", "a.md", "--out", "a.svg", "--out", "a.txt"]
        self.compare(*self.sides(), "--filter", "^name/", *outputs, code=1)
        slower = [ODD_NAME, "name/a.c", "name/two\nlines", "name/twice/manual_time #2"]
        expected = dict.fromkeys(slower, "slower") | {"name/abc": "same", "name/twice": "same"}
        self.assertEqual(self.column("verdict"), expected)
        self.assertEqual((self.folder / "a.txt").read_text(), self.out)
        cell = "`` " + ODD_NAME.replace("|", "\\|") + "/manual_time ``"
        self.assertIn(
            f"| {cell} | **slower** | real | +25.0% |", (self.folder / "a.md").read_text()
        )
        picture = ElementTree.parse(self.folder / "a.svg").getroot()
        self.assertIn(ODD_NAME + "/manual_time", picture.itertext())
        dots = [float(dot.get("cx")) for dot in picture.findall("{*}circle")]
        self.assertEqual([x == max(dots) for x in dots], [name in slower for name in self.results])

    def test_a_benchmarks_own_options_do_not_change_its_ratio(self):
        self.compare(*self.sides(0.5), "--filter", "option|fixture", code=0)
        ratios = [round(ratio["estimate"], 6) for ratio in self.column("ratio").values()]
        self.assertEqual(ratios, [0.5] * 6)
        self.assertEqual(set(self.column("verdict").values()), {"faster"})

    def test_cpu_time_is_compared_only_where_it_tells_all(self):
        self.compare(*self.sides(1), "--filter", "clock", "--max-time", "1ms", code=(0, 1))
        ways = {name: (each["clock"], each["method"]) for name, each in self.results.items()}
        computes = ways.pop("clock/computes")
        self.assertEqual(list(ways.values()), [("real", self.method_for_real_time)] * 3)
        if not SANITIZED:
            self.assertEqual(computes, ("cpu", self.method_for_cpu_time))

    def test_twenty_times_the_work_is_slower(self):
        self.compare(*self.sides(20), "--filter", "computes", "--clock", "cpu", code=1)

    def test_one_at_a_time_overrides_the_choice(self):
        self.compare(*self.sides(1), "--filter", "steady", "--one-at-a-time", code=0)
        self.assertEqual(self.column("method"), {"basic/steady": "one_at_a_time"})

    def test_what_a_program_prints_is_no_benchmark_and_hides_none(self):
        sides = self.sides(PRINT="basic (1\nloading... ")
        self.compare(*sides, "--filter", "basic|fixture", code=1)
        self.assertEqual(set(self.results), {"basic/changes", "basic/steady", "Table/fixture/1/2"})
        self.assertEqual(len(self.report["only_in_old"] + self.report["only_in_new"]), 2)

    def test_an_error_in_new_alone_fails_and_the_others_go_on(self):
        self.compare(*self.sides(), "--filter", "skips|changes", code=2)
        errors = [{"name": "fails/skips/manual_time", "reason": "NEW reported an error: no GPU"}]
        self.assertEqual((self.report["errors"], self.report["skipped"]), (errors, []))
        self.assertEqual(self.column("verdict"), {"basic/changes": "slower"})

    def test_an_error_that_old_has_is_a_skip(self):
        works, fails = self.sides()
        for new, reason in [(fails, "no GPU"), (works, "OLD: no GPU")]:
            self.compare(fails, new, "--filter", "skips", code=0)
            skipped = [{"name": "fails/skips/manual_time", "reason": reason}]
            self.assertEqual((self.report["skipped"], self.results), (skipped, {}))

    def test_an_error_in_a_later_launch_fails(self):
        later = 'case "$*" in *=^fails*) printf x >>log; grep -q xxxx log && export NEW=1; esac'
        self.script("bench", f'{later}; exec {self.program} "$@"')
        # At the default confidence, no verdict can come before the fourth launch.
        self.finish(Case.start(self, self.program, "bench", "--filter", "skips"), code=2)
        self.assertRegex(self.err, r"fails/skips\S*: NEW reported an error: no GPU")

    def test_a_crash_is_an_error_that_names_the_benchmark_and_the_others_go_on(self):
        self.compare(*self.sides(), "--filter", "crashes|exits|changes", code=2)
        self.assertRegex(self.err, r"fails/crashes\S*: NEW crashed \(Killed\).*out of cheese")
        self.assertRegex(self.err, r"fails/exits\S*: NEW gave results that are cut off")
        self.assertEqual(self.column("verdict"), {"basic/changes": "slower"})

    def test_a_hang_is_an_error_and_its_processes_are_killed(self):
        self.compare(*self.sides(), "--filter", "hangs", "--timeout", "3s", code=2)
        self.assertRegex(self.err, r"fails/hangs\S*: NEW hung")
        self.assert_hanging_processes_end()

    def test_ctrl_c_ends_every_child(self):
        process = self.start(*self.sides(), "--filter", "hangs")
        wait_until((self.folder / "hanging").exists)
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertIn("A signal stopped", self.out)
        self.assert_hanging_processes_end()


class Linked(Unmodified):
    program = LINKED
    method_for_cpu_time = method_for_real_time = "short_turns"

    def test_it_is_an_ordinary_program(self):
        run = subprocess.run([LINKED, "--benchmark_filter=steady"], capture_output=True, text=True)
        self.assertRegex(run.stdout, r"basic/steady/manual_time +1000000 ns")

    def test_it_can_be_compared_with_an_unmodified_one(self):
        self.compare(UNMODIFIED, side(LINKED, FACTOR=2), "--filter", "changes", code=1)


class Options(Case):
    def layouts(self, name, factors):
        for number, factor in enumerate(factors):
            text = f'exec env {side(UNMODIFIED, FACTOR=factor)} "$@"'
            self.script(f"{name}/bench-{number}", text)
        return name

    def test_a_change_within_the_margin_passes(self):
        new = side(UNMODIFIED, FACTOR=1.02)
        self.compare(UNMODIFIED, new, "--filter", "changes", code=1)
        self.compare(UNMODIFIED, new, "--filter", "changes", "--margin", "3%", code=0)
        self.assertEqual(self.column("verdict"), {"basic/changes": "same"})

    def test_more_benchmarks_need_more_evidence_each(self):
        self.compare(UNMODIFIED, UNMODIFIED, "--filter", "steady", code=0)
        alone = self.results["basic/steady"]["launches"]
        self.compare(UNMODIFIED, UNMODIFIED, "--filter", "basic", code=0)
        self.assertGreater(self.results["basic/steady"]["launches"], alone)

    def test_layouts_tell_a_move_from_a_change(self):
        old = self.layouts("old", [1, 1, 1, 1.24] * 2)
        moved = self.layouts("moved", [1.24, 1, 1, 1] * 2)
        self.compare("old/bench-0", "moved/bench-0", "--filter", "changes", code=1)
        self.compare(old, moved, "--filter", "changes", "--max-time", "1ms", code=0)
        self.assertEqual((self.report["layouts"], self.report["notes"]), (8, []))
        # With eight, it would depend on which permutations are drawn.
        old = self.layouts("old", [1, 1, 1, 1.24] * 4)
        slower = self.layouts("slower", [1.05, 1.05, 1.05, 1.302] * 4)
        self.compare(old, slower, "--filter", "changes", code=1)
        self.assertAlmostEqual(self.results["basic/changes"]["ratio"]["estimate"], 1.05, places=2)

    def test_an_error_names_its_layout(self):
        old, new = self.layouts("old", [1, 1]), self.layouts("new", [1, 1])
        self.script("new/bench-1", "exit 3")
        self.compare(old, new, "--filter", "changes", code=2)
        self.assertRegex(self.err, r"basic/changes\S*: NEW \(.*new/bench-1\) exited with 3")

    def test_too_few_layouts_are_named_as_such(self):
        two = self.layouts("two", [1, 1])
        self.compare(two, two, "--filter", "changes", code=0)
        self.assertIn("2 layouts are too few", self.out)
        self.compare(two, self.layouts("slow", [2, 2]), "--filter", "changes", code=1)
        self.assertNotIn("All intervals hold", self.out)
        self.assertIsNone(self.report["confidence"])
        self.compare(two, UNMODIFIED, "--filter", "changes", code=0)
        self.assertIn("Layout was not ruled out: NEW must be", self.out)

    def test_words_after_two_dashes_reach_both_programs(self):
        self.script("bench", f'[ "$1" = "--data=a b" ] && shift && exec {UNMODIFIED} "$@"')
        self.compare("bench", "bench", "--filter", "steady", "--", "--data=a b", code=0)

    def test_a_program_may_fail_when_no_benchmark_matches(self):
        run = f'errors=$({UNMODIFIED} "$@" 2>&1 >&3)'
        check = 'case $errors in *match*) echo "$errors" >&2; exit 1; esac'
        self.script("bench", f"exec 3>&1; echo hello; {run}; {check}")
        self.compare("bench", "bench", "--filter", "steady|hello", code=0)
        self.assertEqual(self.column("verdict"), {"basic/steady": "same"})

    def test_a_program_may_run_more_than_it_was_asked_to(self):
        self.script("bench", f'FACTOR=2 exec {UNMODIFIED} "$@" --benchmark_filter=basic')
        self.compare(UNMODIFIED, "bench", "--filter", "steady", code=0)
        self.assertEqual(self.column("verdict"), {"basic/steady": "same"})

    def test_the_picture_names_what_was_left_out(self):
        words = ["--filter", "added|removed|skips|crashes", "--out", "a.svg"]
        new = side(UNMODIFIED, NEW=1)
        self.compare(UNMODIFIED, new, *words, code=2)
        picture = list(ElementTree.parse(self.folder / "a.svg").getroot().itertext())
        for start in ("Error in fails/crashes", "Only in OLD: basic/rem", "Only in NEW: basic/add"):
            self.assertTrue(any(line.startswith(start) for line in picture), start)
        self.compare(new, new, "--filter", "skips", "--out", "a.svg", code=0)
        self.assertIn("Skipped fails/skips", (self.folder / "a.svg").read_text())

    def test_a_closed_pipe_costs_neither_the_file_nor_the_exit_code(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        # The side fails if it has inherited an ignored SIGPIPE.
        check = "sh -c 'kill -PIPE $$' && exit 3"
        self.script("bench", f'{check}; FACTOR=2 exec {UNMODIFIED} "$@"')
        words = [UNMODIFIED, "bench", "--filter", "changes", "--out", "result.json"]
        run = subprocess.run(
            [COMMAND, "compare", *words], cwd=self.folder, stdout=writer, stderr=writer
        )
        report = json.loads((self.folder / "result.json").read_text())
        self.assertEqual((run.returncode, report["results"][0]["verdict"]), (1, "slower"))

    def test_a_file_that_cannot_be_written_costs_no_other_output(self):
        (self.folder / "gone").mkdir()
        self.script("bench", f'rm -rf gone; exec {UNMODIFIED} "$@"')
        outputs = ["--out", "gone/a.md", "--out", "a.txt"]
        self.compare(UNMODIFIED, "bench", "--filter", "steady", *outputs, code=2)
        self.assertIn("gone/a.md", self.err)
        self.assertEqual((self.folder / "a.txt").read_text(), self.out)

    def test_a_row_that_the_means_decide_shows_the_means(self):
        slow = "printf x >>log; [ $(($(wc -c <log) % 3)) = 0 ] && export FACTOR=3"
        self.script("bench", f'{slow}; exec {UNMODIFIED} "$@"')
        self.compare(UNMODIFIED, "bench", "--filter", "changes", code=1)
        result = self.results["basic/changes"]
        self.assertAlmostEqual(result["median_ratio"], 1)
        self.assertGreater(result["ratio"]["low"], 1.005)
        self.assertRegex(self.out, r"changes/manual_time compares means: its median, at 0.0%")

    def test_threads_are_not_compared_across_releases_of_the_library(self):
        other = "--benchmark_context=library_version=v9"
        self.script("bench", f'exec {UNMODIFIED} "$@" {other}')
        self.compare(UNMODIFIED, "bench", "--filter", "threaded|steady", code=0)
        self.assertEqual(self.column("verdict"), {"basic/steady": "same"})
        self.assertRegex(self.out, "Skipped option/threaded.*releases of Google Benchmark")

    def test_timers_are_served(self):
        self.compare(TIMERS, side(TIMERS, FACTOR=2), "--clock", "cpu", code=1)
        self.assertIn("--clock was not used", self.out)
        verdicts = {'sort/a "b"/threads:2': "slower", "unnamed": "same"}
        self.assertEqual(self.column("verdict"), verdicts)
        self.assertEqual(set(self.column("method").values()), {"short_turns"})
        self.assertAlmostEqual(self.results["unnamed"]["old_seconds"], 1e-5)
        self.assertEqual([each["name"] for each in self.report["skipped"]], ["empty"])

    def test_mistakes_are_named(self):
        (self.folder / "empty").mkdir()
        (self.folder / "saved.json").write_text("{}")
        both = [UNMODIFIED, UNMODIFIED]
        for words, message in [
            ([UNMODIFIED], "needs OLD and NEW"),
            ([UNMODIFIED, "./missing"], "'./missing' does not exist"),
            ([UNMODIFIED, "saved.json"], "'saved.json' is not executable"),
            ([UNMODIFIED, "./missing --flag"], "NEW exited with 127.*missing"),
            ([UNMODIFIED, "empty"], "'empty' has no programs"),
            (["/bin/true", UNMODIFIED], "'/bin/true' has no benchmarks"),
            ([*both, "--filter", "("], "--filter takes a regular expression"),
            ([*both, "--filter", "nothing"], "no benchmark .* matches 'nothing'"),
            ([*both, "--margin", "3"], "--margin takes a share"),
            ([*both, "--time-limit", "5"], "--time-limit takes a time"),
            ([*both, "--out", "a.png"], "--out takes a .json"),
            ([*both, "--out", "missing/a.md"], "cannot write 'missing/a.md'"),
            ([*both, "--prepare", "true"], "need --commands"),
            (["--commands", "ls", "a", "ls"], "in quotes"),
            (["--commands", "true", "exit 3"], "NEW exited with 3"),
            (["--commands", "true", "true", "--prepare", "false"], "prepare step of OLD exited"),
        ]:
            with self.subTest(words=words):
                self.compare(*words, code=2)
                self.assertRegex(self.err, message)


class Commands(Case):
    def test_each_run_follows_its_prepare_step(self):
        steps = ["--prepare", "printf p >>log", "--prepare", "printf q >>log", "--warmup", "3"]
        sides = ["printf A >>log", "printf B >>log"]
        self.compare("--commands", *sides, *steps, "--max-time", "1ms", code=(0, 1))
        log = (self.folder / "log").read_text()
        self.assertRegex(log, "^(pAqB){3}(pAqB|qBpA)+$")
        # One more run of each looks for scopes.
        self.assertEqual(log.count("A"), 3 + self.report["results"][0]["launches"] + 1)
        self.assertNotIn("scopes", self.report)

    def test_both_run_in_a_shell_if_either_needs_one(self):
        # A shell has its own words for a missing program.
        for other, in_shell in [("/bin/true a", False), ('/bin/true "a"', True)]:
            for sides in (["./missing", other], [other, "./missing"]):
                self.compare("--commands", *sides, code=2)
                self.assertIn("exited with 127", self.err)
                self.assertEqual("cannot run './missing'" not in self.err, in_shell, sides)

    def test_a_slower_command_fails_and_its_scopes_say_why(self):
        job = shlex.quote(JOB)
        slow = f"{job} 3000; i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
        self.compare("--commands", f"{job} 10", slow, "--clock", "cpu", code=1)
        self.assertRegex(self.out, r"\nstep +(called more often|more calls).* 10\b.* 3,?000 ")
        names = {row["name"] for row in self.report["scopes"]["changes"]}
        self.assertEqual(names, {"step", "a, b"})

    def test_a_time_limit_that_leaves_nothing_judged_is_an_error(self):
        sides = ["sleep 0.2", "sleep 0.2"]
        self.compare("--commands", *sides, "--warmup", "0", "--time-limit", "3s", code=2)
        result = self.report["results"][0]
        self.assertEqual((result["verdict"], result["ratio"]["high"]), ("inconclusive", None))
        self.assertIn("before any benchmark had a result", self.err)
        self.assertIn("The time limit came", self.out)
        self.assertNotIn("All intervals hold", self.out)

    def test_the_time_limit_does_not_hide_a_hang(self):
        self.compare("--commands", "sleep 100", "true", "--time-limit", "2s", code=2)
        self.assertIn("OLD hung", self.err)


if __name__ == "__main__":
    unittest.main()
