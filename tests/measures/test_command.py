"""The measures as a user gets them: through `recfn run`, on any allocator, and in real readers."""

import ctypes.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import chromium
from perfetto_engine import skip

COMMAND = os.environ["RECFN_COMMAND"]
JOB = os.environ["RECFN_JOB"]
HOOK = os.environ["RECFN_HOOK"]
HOST = os.environ["RECFN_HOST"]
PLUGIN = os.environ["RECFN_PLUGIN"]

EXACT = {"all": (15, 382 * 64), "c": (7, 127 * 64), "new": (8, 255 * 64), "refused": (0, 0)}


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *words: str | Path, code: int = 0, **variables: str) -> str:
        done = subprocess.run(
            words, cwd=self.folder, env=os.environ | variables, text=True, capture_output=True
        )
        self.assertEqual(done.returncode, code, done.stderr)
        self.err = done.stderr
        return done.stdout

    def counts(self, name: str = "s.json") -> dict[str, tuple[int, int]]:
        rows = json.loads((self.folder / name).read_text())["rows"]
        return {row["name"]: (row["allocations"], row["allocated_bytes"]) for row in rows}

    def count(self, command: str | Path = COMMAND, **variables: str) -> str:
        return self.start(command, "run", "--allocations", "--summary=s.json", JOB, **variables)


class Hook(Case):
    def test_every_allocation_function_is_counted_once(self) -> None:
        self.count()
        self.assertEqual(self.counts(), EXACT)

    def test_another_allocator_stays_the_programs_own(self) -> None:
        for name in ("jemalloc", "tcmalloc_minimal"):
            library = ctypes.util.find_library(name) or skip(f"lib{name} is not installed")
            with self.subTest(allocator=name):
                room = self.count(LD_PRELOAD=library)
                self.assertEqual(self.counts(), EXACT)
                self.assertEqual(room, self.start(JOB, LD_PRELOAD=library))
                self.assertNotEqual(room, self.start(JOB))

    def test_a_plugin_of_a_c_program_can_use_new(self) -> None:
        code = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).plugin_allocates())"
        self.assertEqual(self.start(sys.executable, "-c", code, PLUGIN, LD_PRELOAD=HOOK), "1\n")

    def test_a_plugin_keeps_its_own_operators_and_may_wait_for_a_thread_as_it_loads(self) -> None:
        self.start("timeout", "60", HOST, os.environ["RECFN_OWN_NEW_PLUGIN"], LD_PRELOAD=HOOK)

    def test_new_fails_as_usual_in_a_plugin_with_a_static_cpp_library(self) -> None:
        self.start(HOST, os.environ["RECFN_STATIC_PLUGIN"], LD_PRELOAD=HOOK)

    def test_a_pending_dlerror_is_kept(self) -> None:
        self.start(HOST, LD_PRELOAD=HOOK)

    def test_without_it_the_message_says_what_to_do_and_the_rest_is_measured(self) -> None:
        self.start(JOB, RECFN="summary,cpu,allocations")
        self.assertIn("recfn run --allocations", self.err)
        self.assertRegex(self.err, r"Name .* Blocked ")
        self.assertNotIn("Allocs", self.err)

    def test_an_allocator_in_front_of_it_is_noticed(self) -> None:
        self.start(JOB, RECFN="summary,allocations", LD_PRELOAD=f"libc.so.6:{HOOK}")
        self.assertIn("another malloc comes before", self.err)

    def test_the_command_finds_it_where_pip_puts_it(self) -> None:
        prefix = self.folder / "my env"
        library = prefix / "lib/python3.12/site-packages/recfn/lib"
        for folder in (prefix / "bin", library):
            folder.mkdir(parents=True)
        command = shutil.copy(COMMAND, prefix / "bin")
        self.start(command, "run", "--allocations", JOB, code=2)
        self.assertIn(Path(HOOK).name, self.err)
        shutil.copy(HOOK, library)
        self.count(command)
        self.assertEqual(self.counts(), EXACT)


class Results(Case):
    def test_a_jobs_trace_has_those_of_all_processes(self) -> None:
        twice = ("sh", "-c", '"$0"; "$0"', JOB)
        self.start(COMMAND, "run", "--allocations", "--out=t.pftrace", "--", *twice)
        self.start(COMMAND, "report", "t.pftrace", "--summary=s.json", "--sort=self_bytes")
        self.assertEqual(next(iter(self.counts().items())), ("new", (16, 2 * 255 * 64)))

    def test_a_scope_that_is_open_at_exit_has_those_of_its_children(self) -> None:
        self.start(COMMAND, "run", "--cpu", "--allocations", "--summary=s.json", JOB, "exit")
        self.assertEqual(self.counts(), EXACT)
        rows = json.loads((self.folder / "s.json").read_text())["rows"]
        cpu = {row["name"]: row["cpu_ns"] for row in rows}
        self.assertAlmostEqual(cpu["all"], cpu["c"] + cpu["new"], delta=3)

    def test_the_table_marks_those_of_an_open_scope_as_lower_bounds(self) -> None:
        self.start(JOB, "exit", RECFN="summary,allocations", LD_PRELOAD=HOOK)
        self.assertRegex(self.err, r"\nall \[1 unfinished\] .* >=15 +>=0 ")
        self.assertRegex(self.err, r"\nnew [^>\n]*\n")

    def test_a_crash_dump_has_them(self) -> None:
        options = "flight=dump.json,crash,cpu,allocations"
        self.start(JOB, "crash", code=-6, RECFN=options, LD_PRELOAD=HOOK)
        [dump] = self.folder.glob("dump*.json")
        self.start(COMMAND, "report", dump, "--summary=s.json")
        self.assertEqual(self.counts(), EXACT)

    def test_promtool_accepts_the_metrics(self) -> None:
        promtool = shutil.which("promtool") or skip("promtool is not on PATH")
        self.start(COMMAND, "run", "--cpu", "--allocations", "--summary=s.prom", JOB)
        text = (self.folder / "s.prom").read_bytes()
        self.assertIn(b"recfn_scope_allocated_bytes_total{", text)
        subprocess.run([promtool, "check", "metrics"], input=text, check=True)

    def test_the_flame_graph_can_be_drawn_by_a_measure(self) -> None:
        page = chromium.Browser(chromium.find() or skip("Chromium is not on PATH"))
        self.addCleanup(page.close)
        page.resize(1200, 900)
        self.start(COMMAND, "run", "--cpu", "--allocations", "--out=r.html", JOB)
        page.open(self.folder / "r.html")
        for title, share, text in (("Allocs", 8 / 15, "8 ("), ("Bytes", 255 / 382, "16.3 kB (")):
            page.evaluate(f"byId('measure').value = '{title}'; byId('measure').onchange()")
            width = page.box(".frame", "new")["width"] / page.box(".frame", "all")["width"]
            self.assertAlmostEqual(width, share, delta=0.01)
            titles = page.evaluate("[...document.querySelectorAll('.frame')].map((e) => e.title)")
            self.assertIn(text, next(each for each in titles if each.startswith("new")))
        self.assertIn("Self bytes", page.texts("#columns th"))
        self.assertEqual(page.reported("Runtime.exceptionThrown"), [])
