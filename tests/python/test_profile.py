"""profile, its traces, tables and files."""

import _thread
import csv
import dataclasses
import gzip
import html
import io
import json
import pickle
import threading

import perfetto_engine
import pytest

import recfn


def work():
    with recfn.record_function("outer", {"path": "a.txt"}, category="io") as scope:
        for size in (1, 1, 2):
            with recfn.record_function("inner", {"size": size}):
                pass
        recfn.instant("miss", {"key": 7})
        recfn.counter("queue", 2.5)
        scope.output("bytes", 12)


@pytest.fixture
def prof():
    with recfn.profile() as prof:
        work()
    work()
    return prof


def test_events_are_plain_data(prof):
    outer, *inner = prof.events()
    assert (outer.name, outer.category, outer.parent) == ("outer", "io", None)
    assert (outer.inputs, outer.outputs) == ({"path": "a.txt"}, {"bytes": 12})
    assert (outer.thread, outer.thread_id) == ("MainThread", threading.get_native_id())
    assert [(e.name, e.parent, e.depth) for e in inner] == [("inner", 0, 1)] * 3
    assert [(e.name, e.inputs) for e in prof.trace.instants()] == [("miss", {"key": 7})]
    assert [(e.name, e.value) for e in prof.trace.counters()] == [("queue", 2.5)]
    assert (len(prof.trace), prof.trace.dropped) == (4, 0)
    assert json.loads(json.dumps(dataclasses.asdict(outer)))["name"] == "outer"


def test_rows_add_up_the_events(prof):
    summary = prof.key_averages()
    outer, inner = summary
    durations = sorted(e.duration_ns for e in prof.events() if e.name == "inner")
    assert (inner.key, inner.count, inner.total_ns) == ("inner", 3, sum(durations))
    assert (inner.min_ns, inner.max_ns) == (durations[0], durations[2])
    assert (
        inner.p50_ns == summary.quantile_ns("inner", 0.5) == pytest.approx(durations[1], rel=0.01)
    )
    assert outer.self_ns == outer.total_ns - inner.total_ns
    assert summary.find("inner") == inner == pickle.loads(pickle.dumps(inner))
    assert summary.find("missing") is None
    assert [(n.key, n.parent, n.count) for n in summary.tree] == [
        ("outer", None, 1),
        ("inner", 0, 3),
    ]


def test_rows_can_be_grouped(prof):
    rows = prof.key_averages(group_by_inputs=True, group_by_thread=True)
    assert {r.inputs: r.count for r in rows if r.key == "inner"} == {"size=1": 2, "size=2": 1}
    assert all(row.thread.startswith("MainThread") for row in rows)


def test_tables_sort_and_take_the_names_that_torch_uses(prof):
    summary = prof.key_averages()
    assert summary.table().index("outer") < summary.table().index("inner")
    assert (
        summary.table("self_cpu_time_total", -1)
        == summary.table("self")
        == summary.table("self_ns")
    )
    assert "outer" not in summary.table(sort_by="count", row_limit=1)
    assert [row["name"] for row in csv.DictReader(io.StringIO(summary.to_csv("name")))] == [
        "inner",
        "outer",
    ]
    assert json.loads(summary.to_json())
    with pytest.raises(ValueError, match=r"calls.*'speed'"):
        summary.table(sort_by="speed")
    with pytest.raises(ValueError, match="row_limit"):
        summary.table(row_limit=-2)


def test_perfetto_reads_scopes_arguments_and_python_thread_names(tmp_path):
    name = "a loader whose name is longer than the OS allows"
    with recfn.profile() as prof:
        thread = threading.Thread(target=work, name=name)
        thread.start()
        thread.join()
    prof.export_chrome_trace(tmp_path / "run.trace")
    [rows] = perfetto_engine.query(
        tmp_path / "run.trace",
        """select slice.name, depth, thread.name, extract_arg(slice.arg_set_id, 'args.path')
           from slice join thread_track on track_id = thread_track.id join thread using (utid)
           where dur > 0 order by ts""",
    )
    assert rows == [["outer", 0, name, "a.txt"], *[["inner", 1, name, None]] * 3]


def test_a_renamed_thread_has_its_new_name():
    def record():
        with recfn.profile() as prof:
            work()
            threading.current_thread().name = "after"
        names.append(prof.events()[0].thread)

    names = []
    thread = threading.Thread(target=record, name="before")
    thread.start()
    thread.join()
    assert names == ["after"]


def test_a_foreign_thread_gets_no_stand_in_in_threading():
    done = threading.Event()
    before = threading.enumerate()
    with recfn.profile() as prof:
        _thread.start_new_thread(lambda: (work(), done.set()), ())
        done.wait()
        assert threading.enumerate() == before
    assert len(prof.trace) == 4


def test_save_picks_the_format_by_extension(prof, tmp_path):
    for name in ("a.json", "a.json.gz", "a.pftrace", "a.folded", "a.html"):
        prof.save(tmp_path / name)
    prof.export_chrome_trace(str(tmp_path / "b.gz"))
    plain = (tmp_path / "a.json").read_bytes()
    for name in ("a.json.gz", "b.gz"):
        assert gzip.decompress((tmp_path / name).read_bytes()) == plain
    assert "outer;inner" in (tmp_path / "a.folded").read_text()
    prof.key_averages().save(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == prof.key_averages().to_csv()


def test_a_failure_to_save_is_the_usual_exception(prof, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        prof.save(tmp_path / "missing\udc80" / "a.json")
    with pytest.raises(ValueError, match="pftrace"):
        prof.save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="null byte"):
        prof.save(tmp_path / "a\0.json")


def test_starting_or_stopping_inside_a_scope_leaves_no_unpaired_event():
    prof = recfn.profile()
    with recfn.record_function("began before"):
        recfn.start("pair began before")
        prof.start()
        with recfn.record_function("whole"):
            pass
        recfn.stop()
    with recfn.record_function("ends after"):
        prof.stop()
    events = [(e.name, e.depth, e.unfinished) for e in prof.events()]
    assert events == [("whole", 0, False), ("ends after", 0, True)]


def test_profiles_nest_give_snapshots_and_start_again():
    with recfn.profile() as outer:
        work()
        with recfn.profile(names="inner") as inner:
            work()
        assert len(outer.trace) == 8
        with pytest.raises(RuntimeError, match="already running"):
            outer.start()
    assert len(inner.stop()) == 3
    with outer:
        pass
    assert outer.events() == []
    with pytest.raises(RuntimeError, match="not been started"):
        recfn.profile().key_averages()


def test_a_profile_that_is_dropped_stops():
    recfn.profile().start()
    assert not recfn.is_active()


def test_the_memory_limit_counts_what_it_drops():
    with recfn.profile(memory_limit=1 << 18) as prof:
        for _ in range(50_000):
            with recfn.record_function("tiny"):
                pass
    assert prof.trace.dropped > 0
    assert len(prof.trace) + prof.trace.dropped == 50_000


def test_sampling_roots_keeps_whole_trees():
    with recfn.profile(sampling_roots=0.25) as prof:
        recfn.seed_sampling(3)
        for _ in range(400):
            work()
    outer, inner = (prof.key_averages().find(key) for key in ("outer", "inner"))
    assert 60 < outer.samples < 140
    assert (inner.samples, outer.count) == (3 * outer.samples, 4 * outer.samples)


def test_a_notebook_shows_tables_and_reports_and_names_stay_text():
    name = '"></iframe><script>alert(1)</script>'
    with recfn.profile() as prof, recfn.record_function(name):
        pass
    table = prof.key_averages().table()
    assert html.escape(name) in table._repr_html_()
    for shown in (prof, prof.trace, prof.key_averages()):
        frame = shown._repr_html_()
        assert frame.count("<") == 2
        assert 'sandbox="allow-scripts"' in frame
        assert "alert(1)" in frame


def test_the_recfn_variable_needs_no_code(run, tmp_path):
    program = """
        import recfn
        for _ in range(3):
            with recfn.record_function("my step"):
                pass
    """
    done = run(program, RECFN="summary")
    [line] = [line for line in (done.stdout + done.stderr).splitlines() if "my step" in line]
    assert line.split()[2] == "3"
    run(program, RECFN="out=run.json")
    text = (tmp_path / "run.json").read_text()
    assert [e["name"] for e in json.loads(text)["traceEvents"]].count("my step") == 3
    assert "MainThread" in text


def test_exclude_and_a_least_duration_leave_scopes_out(new_log):
    log = new_log()
    left_out = {"exclude": "tick*", "exclude_categories": ["noise"]}
    with (
        recfn.add_global_observer(log.observer(**left_out)),
        recfn.Statistics(**left_out) as statistics,
        recfn.FlightRecorder(**left_out) as recorder,
        recfn.profile(**left_out) as prof,
        recfn.profile(min_duration=3600) as only_long,
    ):
        with (
            recfn.record_function("tick 1"),
            recfn.record_function("hum", category="noise"),
            recfn.record_function("kept"),
        ):
            pass
        assert [event.name for event in recorder.snapshot().events()] == ["kept"]
    assert str(log) == "+kept -kept"
    assert [row.key for row in statistics.snapshot()] == ["kept"]
    assert [event.name for event in prof.events()] == ["kept"]
    assert only_long.events() == []
