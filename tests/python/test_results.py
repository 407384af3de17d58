"""Results survive the ways in which Python programs end, and tell functions apart."""

import asyncio
import csv
import importlib
import signal
import sys

import pytest

import recfn

POOL = """
import concurrent.futures, multiprocessing, sys
import recfn

@recfn.record_function
def task(n):
    return n

if __name__ == "__main__":
    context, ending = multiprocessing.get_context(sys.argv[1]), sys.argv[2]
    with recfn.record_function("parent"):
        if ending == "executor":
            with concurrent.futures.ProcessPoolExecutor(2, context) as pool:
                list(pool.map(task, range(8)))
        else:
            with context.Pool(2) as pool:
                pool.map(task, range(8))
                if ending == "join":
                    pool.close()
                    pool.join()
"""


def calls_in(*paths):
    calls = {}
    for path in paths:
        for row in csv.DictReader(path.read_text().splitlines()):
            calls[row["name"]] = calls.get(row["name"], 0) + int(row["calls"])
    return calls


@pytest.mark.parametrize("ending", ["terminate", "join", "executor"])
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_every_worker_of_a_pool_leaves_its_calls(run, tmp_path, method, ending):
    (tmp_path / "pool.py").write_text(POOL)
    run(tmp_path / "pool.py", method, ending, RECFN="summary=s.csv")
    assert calls_in(tmp_path / "s.csv") == {"parent": 1}
    assert calls_in(*tmp_path.glob("s.*.csv")) == {"task": 8}


@pytest.mark.parametrize(
    ("ending", "exits"),
    [
        ("signal.raise_signal(signal.SIGINT)", -signal.SIGINT),
        ("signal.raise_signal(signal.SIGTERM)", -signal.SIGTERM),
        pytest.param(
            "signal.signal(15, signal.signal(15, print)); signal.raise_signal(15)",
            -signal.SIGTERM,
            marks=pytest.mark.unsanitized,
        ),
        ("pickle.loads(pickle.dumps(os._exit))(3)", 3),
        ("sys.exit(4)", 4),
    ],
)
def test_each_ending_keeps_its_status_and_the_results(run, tmp_path, ending, exits):
    program = f"""
        import os, pickle, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        import recfn
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
        with recfn.record_function("open"):
            {ending}
    """
    run(program, exits=exits, RECFN="summary=s.csv")
    assert calls_in(tmp_path / "s.csv") == {"open": 1}


def test_os_exit_is_left_alone_unless_there_are_results(run):
    program = "import os, posix, recfn; assert os._exit is posix._exit"
    run(program, RECFN="crash")
    run(program, RECFN="")


def test_a_handler_for_sigabrt_runs_as_it_does_without_crash(run):
    program = """
        import os, signal, sys
        signal.signal(signal.SIGABRT, lambda *_: sys.exit(7))
        import recfn
        signal.raise_signal(signal.SIGABRT)
    """
    run(program, exits=7, RECFN="crash")


def test_functions_of_one_name_in_two_modules_get_a_row_each(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    with recfn.profile() as profile, recfn.Statistics() as statistics:
        for module in ("physics", "audio"):
            source = "import recfn\n@recfn.record_function\ndef update(): pass\n"
            (tmp_path / f"{module}.py").write_text(source)
            importlib.invalidate_caches()
            importlib.import_module(module).update()
            del sys.modules[module]
    for summary in (profile.key_averages(), statistics.snapshot()):
        assert {row.key for row in summary} == {"physics.update", "audio.update"}
        assert summary.find("update").count == 2
        assert summary.quantile_ns("update", 1) == summary.find("update").max_ns
        audio = summary.find("audio.update")
        assert (audio.file, audio.line) == (str(tmp_path / "audio.py"), 2)
        assert "audio.py:2" in summary.table(locations=True)
    assert [event.name for event in profile.events()] == ["update", "update"]


def test_rows_can_be_split_by_site():
    first = recfn.record_function("step")(lambda: None)
    second = recfn.record_function("step")(lambda: None)
    with recfn.profile() as profile, recfn.Statistics(group_by_site=True) as statistics:
        first(), second()
    assert len(profile.key_averages()) == 1
    assert len(profile.key_averages(group_by_site=True)) == len(statistics.snapshot()) == 2


def test_an_estimate_has_its_error():
    with recfn.Statistics(sampling=0.5) as statistics:
        recfn.seed_sampling(1)
        for _ in range(100):
            with recfn.record_function("some"):
                pass
    assert statistics.snapshot().find("some").error > 0


def test_the_scopes_that_an_exception_ends_are_marked():
    @recfn.record_function("call")
    def fail():
        raise ValueError

    @recfn.record_function("coroutine")
    async def fail_later():
        with recfn.record_function("block"):
            fail()

    @recfn.record_function("generator")
    def numbers():
        yield from range(3)

    with recfn.profile() as profile, recfn.record_function("catches"):
        with pytest.raises(ValueError):
            asyncio.run(fail_later())
        next(numbers())
    marked = {event.name for event in profile.events() if event.exception}
    assert marked == {"call", "coroutine", "block"}
    assert len(profile.events()) == 5


def test_max_inputs_bounds_those_held_at_once():
    held = most = 0

    class Input:
        def __init__(self):
            nonlocal held, most
            held += 1
            most = max(most, held)

        def __del__(self):
            nonlocal held
            held -= 1

    recfn.Timer(id, make_input=Input, max_inputs=3).timeit(50)
    assert most == 3
