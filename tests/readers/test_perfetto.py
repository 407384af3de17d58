"""Perfetto's engine must read back just what was recorded, from each timeline format."""

import math
import os
import subprocess
from collections import defaultdict

import perfetto_engine
from described import (
    AWKWARD,
    NONE,
    SavingTest,
    Site,
    Thread,
    Trace,
    awkward_trace,
    random_trace,
    repaired,
)

FORMATS = ("t.json", "t.json.gz", "t.pftrace")

SLICES = """
    select slice.id, slice.name, category, ts, dur, depth, arg_set_id, tid
    from slice
    left join thread_track on track_id = thread_track.id
    left join thread using (utid)
    order by ts, depth"""
ARGUMENTS = """
    select arg_set_id, key, coalesce(int_value, real_value, string_value) from args
    where key glob 'args.*' or key glob 'debug.*'"""
FLOWS = "select slice_out, slice_in from flow"
COUNTERS = "select name, ts, value from counter join counter_track on track_id = counter_track.id"
THREADS = "select pid, process.name, tid, thread.name from thread join process using (upid)"


def flat_arguments(trace, index):
    if index == NONE:
        return {}
    flat = {}
    for key, value in (trace.arguments[index].inputs | trace.arguments[index].outputs).items():
        if isinstance(value, list):
            flat |= {f"{key}[{i}]": item for i, item in enumerate(value)}
        else:
            flat[key] = value
    return flat


def by_argument_set(rows):
    sets = defaultdict(dict)
    for index, key, value in rows:
        sets[index][key.partition(".")[2]] = value
    return sets


def drawn_ends(scopes):
    """Each scope's end, or that of its last descendant if that is later."""
    ends = [scope.begin + scope.duration for scope in scopes]
    for i, scope in reversed(list(enumerate(scopes))):
        if scope.parent != NONE:
            ends[scope.parent] = max(ends[scope.parent], ends[i])
    return ends


class PerfettoTest(SavingTest):
    def setUp(self):
        perfetto_engine.require()

    def check_threads(self, trace, slices, arguments, slack):
        """Returns the slices' ids by thread and scope."""
        ids = {}
        for t, thread in enumerate(trace.threads):
            rows = [row for row in slices if row[-1] == thread.id and row[1] != "instant"]
            ends = drawn_ends(thread.scopes)
            for i, (scope, row) in enumerate(zip(thread.scopes, rows, strict=True)):
                ids[t, i], name, category, ts, dur, depth, argument_set, _ = row
                site = trace.sites[scope.site]
                self.assertEqual((name, category or ""), (site.name, site.category))
                self.assertEqual(depth, scope.depth)
                self.assertAlmostEqual(ts, scope.begin, delta=slack)
                expected = flat_arguments(trace, scope.arguments)
                if ends[i] > scope.begin + scope.duration:
                    expected["true_duration_ns"] = scope.duration
                    self.assertAlmostEqual(ts + dur, ends[i], delta=slack + 20)
                else:
                    # The engine reads a few durations from JSON 1 ns short.
                    self.assertAlmostEqual(dur, scope.duration, delta=slack + 1)
                self.assertEqual(arguments[argument_set], expected)
        return ids

    def check(self, trace, path, tick):
        slack = tick // 5  # Breaking ties moves a time, by far less than one tick of the clock.
        slices, argument_rows, flows, counters, threads = perfetto_engine.query(
            path, SLICES, ARGUMENTS, FLOWS, COUNTERS, THREADS
        )
        origin = trace.origin if path.suffix == ".pftrace" else 0
        for row in slices:
            row[3] -= origin
        arguments = by_argument_set(argument_rows)
        instants = [row for row in slices if row[1] == "instant"]

        ids = self.check_threads(trace, slices, arguments, slack)
        self.assertCountEqual(flows, [[ids[flow[:2]], ids[flow[2:]]] for flow in trace.flows])
        self.assertCountEqual(
            [(row[1], row[3], row[4], arguments[row[6]]) for row in slices if row[-1] is None],
            [
                (trace.sites[site].name, begin, duration, flat_arguments(trace, index))
                for begin, duration, site, _, _, index in trace.async_scopes
            ],
        )
        self.assertCountEqual(
            [(row[3] // tick * tick, row[-1], arguments[row[6]]) for row in instants],
            [
                (time, trace.threads[thread].id, flat_arguments(trace, index))
                for time, _, thread, index in trace.instants
            ],
        )
        self.assertCountEqual(
            [(name.removesuffix(" value"), ts - origin, value) for name, ts, value in counters],
            [("counter", time, value) for time, _, _, value in trace.counters],
        )
        for thread in trace.threads:
            self.assertIn([trace.process_id, trace.process_name, thread.id, thread.name], threads)

    def test_random_trees_on_a_fine_clock_come_back_exactly(self):
        trace = random_trace(seed=1, tick=1, scopes_per_thread=1000)
        for path in self.save(trace, *FORMATS):
            with self.subTest(path.name):
                self.check(trace, path, tick=1)

    def test_random_trees_on_a_coarse_clock_keep_every_depth_and_arrow(self):
        trace = random_trace(seed=2, tick=1000, scopes_per_thread=1000)
        for path in self.save(trace, "t.json", "t.pftrace"):
            with self.subTest(path.name):
                self.check(trace, path, tick=1000)

    def test_any_bytes_come_back_as_repaired_text(self):
        trace = awkward_trace()
        # The engine's SQL ends a text at its first NUL.
        texts = [repaired(text).partition("\0")[0] for text in AWKWARD]
        for path in self.save(trace, "t.json", "t.pftrace"):
            with self.subTest(path.name):
                slices, arguments, threads, counters = perfetto_engine.query(
                    path, SLICES, ARGUMENTS, THREADS, COUNTERS
                )
                self.assertEqual([row[1] for row in slices], [t for t in texts for _ in range(3)])
                self.assertEqual([row[2] for row in slices[::3]], texts)
                values = by_argument_set(arguments)
                self.assertEqual([values[row[6]]["value"] for row in slices[::3]], texts)
                self.assertEqual([row[3] for row in sorted(threads) if 0 < row[2] < 200], texts)
                self.assertEqual(len(counters), len(texts))

    def test_odd_but_true_recordings_load(self):
        trace = Trace(dropped=7, reason="too slow")
        trace.add("child", 10, 20, trace.add("open", 0, 50, unfinished=True))
        trace.threads.append(Thread(100, "reused id"))
        trace.add("sampled", 30, 40, weight=8)
        trace.threads.append(Thread(2**40, ""))
        trace.add("", 35, 36)
        trace.sites.append(Site("level"))
        trace.counters = [(i, 4, 0, v) for i, v in enumerate([1.5, math.nan, math.inf, 2.0])]
        labels = "select string_value from args where key glob 'chrome.process_label*'"
        for path in self.save(trace, "t.json", "t.pftrace"):
            with self.subTest(path.name):
                slices, arguments, counters, notices = perfetto_engine.query(
                    path, SLICES, ARGUMENTS, COUNTERS, labels
                )
                values = by_argument_set(arguments)
                self.assertEqual(
                    [(row[1] or "", row[5], values[row[6]]) for row in slices[:3]],
                    [
                        ("open", 0, {"unfinished": 1}),
                        ("child", 1, {}),
                        ("sampled", 0, {"sample_weight": 8}),
                    ],
                )
                self.assertEqual(len({row[-1] for row in slices}), 3)
                self.assertEqual([counters[0][2], counters[-1][2]], [1.5, 2])
                if path.suffix == ".pftrace":
                    self.assertIn(["scopes dropped: 7"], notices)

    def test_an_empty_trace_loads(self):
        for path in self.save(Trace(), "t.json", "t.pftrace"):
            self.assertEqual(perfetto_engine.slices(path), [])

    def test_protobuf_files_of_two_processes_join_on_one_clock(self):
        parts = []
        for pid, origin in [(11, 5_000_000), (12, 3_000_000)]:
            trace = Trace(process_id=pid, origin=origin, threads=[Thread(pid, "main")])
            trace.add(f"in {pid}", 100, 200)
            trace.sites[0].file, trace.sites[0].line = "main.cpp", pid
            [path] = self.save(trace, "t.pftrace")
            parts.append(path.read_bytes())
        path.write_bytes(b"".join(parts))
        [rows] = perfetto_engine.query(
            path,
            """select name, ts, extract_arg(arg_set_id, 'source.line_number')
               from slice order by ts""",
        )
        self.assertEqual(rows, [["in 12", 3_000_100, 12], ["in 11", 5_000_100, 11]])

    def test_merged_traces_with_one_pid_are_two_processes_in_each_format(self):
        parts = []
        for name, origin in [("shop", 5_000_000), ("till", 5_000_050)]:
            trace = Trace(process_id=1, process_name=name, origin=origin, threads=[Thread(1, "m")])
            trace.add(f"in {name}", 100, 200)
            trace.counters.append((150, 0, 0, float(origin)))
            parts += self.save(trace, f"{name}.pftrace")
        for path in (parts[0].with_name("job.json"), parts[0].with_name("job.pftrace")):
            subprocess.run([os.environ["RECFN_MERGE_FILES"], path, *parts], check=True)
            slices, counters = perfetto_engine.query(
                path,
                """select process.name, slice.name, depth from slice
                   join thread_track on track_id = thread_track.id
                   join thread using (utid) join process using (upid) order by ts""",
                """select process.name, value from counter
                   join process_counter_track t on track_id = t.id
                   join process using (upid) order by ts""",
            )
            self.assertEqual(slices, [["shop", "in shop", 0], ["till (pid 1)", "in till", 0]])
            self.assertEqual(counters, [["shop", 5_000_000], ["till (pid 1)", 5_000_050]])

    def test_joined_files_of_two_containers_with_one_pid_stay_two_processes(self):
        parts = []
        for name, origin in [("shop", 5_000_000), ("till", 5_000_050)]:
            trace = Trace(process_id=1, process_name=name, origin=origin, threads=[Thread(1, "m")])
            trace.add(f"in {name}", 100, 200)
            trace.counters.append((150, 0, 0, float(origin)))
            [path] = self.save(trace, "t.pftrace")
            parts.append(path.read_bytes())
        path.write_bytes(b"".join(parts))
        slices, counters = perfetto_engine.query(
            path,
            """select process.name, slice.name, dur, depth from slice
               join thread_track on track_id = thread_track.id
               join thread using (utid) join process using (upid) order by ts""",
            "select name, value from counter join counter_track t on track_id = t.id order by ts",
        )
        self.assertEqual(slices, [["shop", "in shop", 100, 0], ["till", "in till", 100, 0]])
        self.assertEqual(counters, [["in shop", 5_000_000], ["in till", 5_000_050]])
