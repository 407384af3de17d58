"""Statistics, its budget, Prometheus text, the metrics writer and the flight recorder."""

import os
import queue
import signal
import time
from pathlib import Path

import pytest

import recfn


def work(name="work", times=1):
    for _ in range(times):
        with recfn.record_function(name):
            pass


def test_statistics_give_snapshots_reset_and_stop():
    with recfn.Statistics(names="work") as statistics:
        work(times=3)
        work("other")
        assert [(row.key, row.count) for row in statistics.snapshot()] == [("work", 3)]
        assert statistics.reset().find("work").count == 3
        work(times=2)
    work()
    assert statistics.snapshot().find("work").count == 2


def test_a_summary_tells_of_paths_and_names_that_found_no_room():
    with recfn.Statistics(max_paths=1, max_dynamic_names=1) as statistics:
        for letter in "abc":
            work(letter * 300)
    summary = statistics.snapshot()
    assert sorted((row.overflow, row.count) for row in summary) == [(False, 1), (True, 2)]
    assert (summary.dropped, summary.dropped_from_tree) == (0, 2)


def test_a_budget_samples_the_hot_name_and_counts_the_rare_one_exactly():
    with recfn.Statistics(overhead_budget=0.001) as statistics:
        rounds = 0
        while rounds == 0 or not statistics.snapshot().find("hot").estimated:
            work("hot", 200_000)
            work("rare")
            rounds += 1
            assert rounds < 500
    hot, rare = (statistics.snapshot().find(key) for key in ("hot", "rare"))
    assert hot.samples < hot.count
    assert hot.sampling_rate < 1
    assert (rare.count, rare.estimated) == (rounds, False)


def test_prometheus_text_takes_a_prefix_labels_and_buckets():
    with recfn.Statistics() as statistics:
        work(times=3)
    text = statistics.snapshot().to_prometheus(prefix="app", labels={"job": "web"}, buckets=[3600])
    buckets = [line for line in text.splitlines() if line.startswith("app_") and "le=" in line]
    assert len(buckets) == 2
    assert all('job="web"' in line and line.endswith(" 3") for line in buckets)
    with pytest.raises(ValueError, match="not valid"):
        statistics.snapshot().to_prometheus(prefix="not valid")


def test_the_metrics_writer_writes_at_intervals_and_when_stopped(tmp_path):
    path = tmp_path / f"{os.getpid()}.prom"
    with recfn.Statistics() as statistics:
        with recfn.MetricsWriter(statistics, tmp_path / "%p.prom", interval=0.001):
            work("first")
            deadline = time.monotonic() + 60
            while "first" not in path.read_text():
                assert time.monotonic() < deadline
        with recfn.MetricsWriter(statistics, path, interval=3600) as writer:
            work("second")
            writer.write()
            assert "second" in path.read_text()
            work("third")
        assert "third" in path.read_text()
        with pytest.raises(FileNotFoundError):
            recfn.MetricsWriter(statistics, tmp_path / "missing" / "a.prom")


def test_a_writer_and_a_recorder_that_nobody_holds_work_until_exit(run, tmp_path):
    done = run("""
        import gc, recfn
        recfn.MetricsWriter(recfn.Statistics(), "last.prom")
        recfn.FlightRecorder(
            dump_path="slow.json", slow_scopes={"late": 1e-9}, on_dump=lambda dump: print("dumped")
        )
        gc.collect()
        with recfn.record_function("late"):
            sum(range(1000))
    """)
    assert (done.stdout, done.stderr) == ("dumped\n", "")
    assert "late" in (tmp_path / "last.prom").read_text()
    assert "late" in (tmp_path / "slow.json").read_text()


def test_the_flight_recorder_keeps_the_latest_events_and_the_open_scopes():
    with recfn.FlightRecorder(memory_per_thread=16 << 10) as recorder:
        work("old")
        with recfn.record_function("open"):
            work("new", 100_000)
            events = recorder.snapshot().events()
    assert {(e.name, e.unfinished) for e in events} == {("open", True), ("new", False)}
    assert len(events) < 2000
    recorder.stop()
    with pytest.raises(RuntimeError, match="stopped"):
        recorder.snapshot()


def test_dumps_are_limited_and_reported(tmp_path):
    dumps = []
    with recfn.FlightRecorder(dump_path=tmp_path / "%n.json", on_dump=dumps.append) as recorder:
        work()
        assert recorder.dump("because")
        recorder.flush()
        assert not recorder.dump()
        assert recorder.dump_counts() == recfn.DumpCounts(written=1, failed=0, suppressed=1)
    assert dumps == [recfn.Dump(str(tmp_path / "1.json"), "because", None)]
    assert '"work"' in (tmp_path / "1.json").read_text()


def test_a_failed_dump_carries_its_error(tmp_path):
    dumps = []
    folder = tmp_path / "gone"
    folder.mkdir()
    with recfn.FlightRecorder(dump_path=folder / "a.json", on_dump=dumps.append) as recorder:
        folder.rmdir()
        recorder.dump()
    assert isinstance(dumps[0].error, FileNotFoundError)


def test_a_scope_that_is_still_stuck_sets_off_a_dump(tmp_path):
    dumps = queue.Queue()
    options = {"slow_scopes": {"request*": 0.01}, "on_dump": dumps.put}
    with recfn.FlightRecorder(dump_path=tmp_path / "a.json", **options):  # noqa: SIM117
        with recfn.record_function("request 7"):
            dump = dumps.get(timeout=60)
    assert "request 7" in dump.reason
    assert "MainThread" in Path(dump.path).read_text()


def test_a_signal_sets_off_a_dump(tmp_path):
    dumps = queue.Queue()
    options = {"dump_signal": signal.SIGUSR2, "on_dump": dumps.put}
    with recfn.FlightRecorder(dump_path=tmp_path / "a.json", **options):
        work()
        signal.raise_signal(signal.SIGUSR2)
        assert '"work"' in Path(dumps.get(timeout=60).path).read_text()


def test_a_crash_dump_names_the_python_scope_and_faulthandler_still_runs(run, tmp_path):
    done = run(
        """
        import ctypes, faulthandler, resource, recfn
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        faulthandler.enable()
        recfn.FlightRecorder(dump_path="%n.json", dump_on_crash=True)
        with recfn.record_function("about to crash"):
            ctypes.string_at(0)
        """,
        exits=-signal.SIGSEGV,
    )
    assert "Fatal Python error" in done.stderr
    assert "about to crash" in (tmp_path / "crash.json").read_text()


def test_on_dump_can_use_a_recorder_that_is_being_stopped(tmp_path, errors):
    counts = []
    recorder = recfn.FlightRecorder(
        dump_path=tmp_path / "a.json", on_dump=lambda _: counts.append(recorder.dump_counts())
    )
    with recorder:
        recorder.dump()
    assert (counts, errors) == ([recfn.DumpCounts(written=1, failed=0, suppressed=0)], [])


def test_on_dump_cannot_wait_for_itself(tmp_path, errors):
    recorder = recfn.FlightRecorder(
        dump_path=tmp_path / "a.json", on_dump=lambda _: recorder.stop()
    )
    with recorder:
        recorder.dump()
        recorder.flush()
    [message] = errors
    assert "would wait for on_dump" in message


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: recfn.Statistics(overhead_budget=-1), ValueError, "budget"),
        (lambda: recfn.Statistics(memory_limit=-1), ValueError, "memory_limit"),
        (lambda: recfn.Statistics(max_paths=1.5), TypeError, "max_paths"),
        (lambda: recfn.FlightRecorder(dump_path="a.png"), ValueError, "png"),
        (lambda: recfn.FlightRecorder(min_dump_interval=float("nan")), ValueError, "interval"),
        (lambda: recfn.FlightRecorder(on_dump=1), TypeError, "on_dump"),
        (lambda: recfn.MetricsWriter(None, "a.prom"), TypeError, "Statistics"),
    ],
)
def test_a_bad_option_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
