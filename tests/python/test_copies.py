"""Copies and pickles of results, of recorders and of decorated functions."""

import asyncio
import copy
import io
import pickle
import threading

import cloudpickle
import dill
import pytest

import recfn
from recfn import _core

COPIERS = [
    copy.copy,
    copy.deepcopy,
    *(lambda it, p=protocol: pickle.loads(pickle.dumps(it, p)) for protocol in (0, 2, 5)),
]


def mark(name):
    with recfn.record_function(name):
        pass


@recfn.record_function
async def pause():
    await asyncio.sleep(0)


@pytest.fixture(scope="module")
def prof():
    args = {"flag": True, "int": -1, "big": 2**63, "real": 0.5, "text": "é\0", "shape": (2, 3)}
    with recfn.profile() as prof, recfn.record_function("step", args, category="db") as scope:
        for _ in range(100):
            mark("inner")
        asyncio.run(pause())
        thread = threading.Thread(target=recfn.with_context(mark), args=("task",))
        thread.start()
        thread.join()
        recfn.instant("miss", {"key": 7})
        recfn.counter("queue", 3)
        scope.output("rows", 2)
    return prof


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copied_profile_or_trace_has_the_same_events_and_saves_the_same_file(
    prof, copier, tmp_path
):
    prof.save(tmp_path / "original.json")
    for trace in (copier(prof).trace, copier(prof.trace)):
        assert (len(trace), trace.duration_ns) == (103, prof.trace.duration_ns)
        assert trace.events() == prof.events()
        assert trace.key_averages().rows == prof.key_averages().rows
        trace.save(tmp_path / "copy.json")
        assert (tmp_path / "copy.json").read_text() == (tmp_path / "original.json").read_text()


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copied_summary_has_the_same_figures(prof, copier):
    summary = prof.key_averages(group_by_thread=True, group_by_inputs=True)
    copied = copier(summary)
    assert (copied.rows, copied.tree) == (summary.rows, summary.tree)
    assert (copied.duration_ns, copied.to_json()) == (summary.duration_ns, summary.to_json())
    assert copied.to_prometheus() == summary.to_prometheus()
    assert copied.quantile_ns("inner", 0.37) == summary.quantile_ns("inner", 0.37)


@pytest.mark.parametrize("copier", COPIERS)
def test_plain_results_are_copied_whole(prof, copier, log):
    mark("seen")
    summary, trace = prof.key_averages(), prof.trace
    plain = [summary[0], summary.tree, trace.events(), trace.instants(), trace.counters()]
    plain += [summary.table(), log.calls[0], recfn.diagnostics(), recfn.DumpCounts(1, 2, 3)]
    plain += [recfn.Dump("a.json", "asked", None), recfn.Interval(2, 1, 3)]
    for result in plain:
        assert (copier(result), type(copier(result))) == (result, type(result))
    paired = recfn.compare_paired(int, float, min_run_time=0, max_run_time=0.01)
    for result in (paired, paired.baseline, recfn.Compare([paired.baseline]).colorize()):
        assert repr(copier(result)) == repr(result)


@pytest.mark.parametrize("copier", COPIERS[1:])
def test_a_running_profile_is_copied_as_a_stopped_one_with_the_same_options(copier):
    with recfn.profile(exclude="unwanted") as prof:
        mark("before")
        copied = copier({"profiler": prof})["profiler"]
        copied.stop()
        mark("after")
    assert [event.name for event in prof.events()] == ["before", "after"]
    assert [event.name for event in copied.events()] == ["before"]
    with copied:
        mark("unwanted")
        mark("again")
    assert [event.name for event in copied.events()] == ["again"]
    with pytest.raises(RuntimeError, match="not been started"):
        copier(recfn.profile()).events()


def test_a_shallow_copy_of_a_running_profile_goes_on_recording():
    with recfn.profile() as prof:
        copied = copy.copy(prof)
        mark("later")
        assert [event.name for event in copied.events()] == ["later"]


def test_what_is_at_work_is_shared_by_copies_and_refuses_to_be_pickled(tmp_path):
    with (
        recfn.Statistics() as statistics,
        recfn.MetricsWriter(statistics, tmp_path / "a.prom") as writer,
        recfn.FlightRecorder() as recorder,
        recfn.add_global_observer(recfn.Observer()) as handle,
    ):
        for live in (statistics, writer, recorder, handle):
            assert copy.deepcopy([live])[0] is copy.copy(live) is live
            with pytest.raises(TypeError, match="belongs to this process"):
                pickle.dumps(live)


def test_a_damaged_or_foreign_pickle_is_refused(prof):
    for native in (prof.trace._native, prof.key_averages()._native):
        data = native.to_bytes()
        for damaged in (*(data[:size] for size in range(0, len(data), 7)), data + b"\0"):
            with pytest.raises(ValueError, match="damaged"):
                type(native)(damaged)
        with pytest.raises(ValueError, match="another release"):
            type(native)(bytes(8) + data[8:])
    with pytest.raises(ValueError, match="damaged"):
        _core.Summary(data[:8] + b"\xff" * 8)


SCRIPT = """
    import contextlib, functools, sys, recfn, cloudpickle, dill

    @recfn.record_function("factorial", {"kind": 1}, category="maths")
    def factorial(n):
        return n * factorial(n - 1) if n > 1 else 1

    factorial.note = "kept"

    @recfn.record_function
    def count(n):
        yield from range(n)

    @recfn.record_function
    @contextlib.contextmanager
    def managed():
        yield

    class Model:
        @recfn.record_function
        def forward(self):
            return self.size

        @recfn.record_function
        @property
        def size(self):
            return 4

    dumps = {"cloudpickle": cloudpickle.dumps, "dill": functools.partial(dill.dumps, recurse=True)}
    with open("sent.pickle", "wb") as file:
        file.write(dumps[sys.argv[1]]((factorial, count, managed, Model().forward)))
"""


@pytest.mark.parametrize("library", ["cloudpickle", "dill"])
def test_a_scripts_functions_go_by_value_with_their_scopes(run, library):
    run(SCRIPT, library)
    run("""
        import pickle, recfn

        with open("sent.pickle", "rb") as file:
            factorial, count, managed, forward = pickle.load(file)
        calls = []
        with recfn.add_global_observer(recfn.Observer(calls.append, needs_inputs=True)), managed():
            assert (factorial(3), list(count(2)), forward()) == (6, [0, 1], 4)
        names = ["managed", *["factorial"] * 3, "count", "Model.forward", "Model.size"]
        assert [call.name for call in calls] == names, calls
        assert (calls[1].category, calls[1].inputs, calls[1].line) == ("maths", {"kind": 1}, 4)
        assert (calls[4].function, calls[4].line) == ("count", 10)
        assert (factorial.__name__, factorial.note) == ("factorial", "kept")
    """)


def test_plain_pickle_sends_a_scripts_function_by_name(run):
    run("""
        import copy, pickle, recfn

        @recfn.record_function
        def task():
            pass

        assert all(pickle.loads(pickle.dumps(task, protocol)) is task for protocol in range(6))
        assert copy.deepcopy(task) is task
    """)


@recfn.record_function
def importable():
    return 1


@pytest.mark.parametrize("library", [cloudpickle, dill])
def test_a_function_that_can_be_imported_goes_by_name_and_a_local_one_by_value(library, log):
    assert pickle.loads(library.dumps(importable)) is importable
    file = io.BytesIO()
    library.Pickler(file).dump(recfn.record_function("local")(lambda: 2))
    assert pickle.loads(file.getvalue())() == 2
    assert str(log) == "+local -local"


def test_a_module_that_is_registered_with_cloudpickle_goes_by_value(log):
    module = __import__(__name__)
    cloudpickle.register_pickle_by_value(module)
    try:
        copied = pickle.loads(cloudpickle.dumps(importable))
    finally:
        cloudpickle.unregister_pickle_by_value(module)
    assert copied is not importable
    assert (copied(), str(log)) == (1, "+importable -importable")
