"""The Timer's Python face. Its statistics have their own tests in C++."""

import asyncio
import contextlib
import gc
import pickle
import re
import signal
import weakref
from pathlib import Path

import pytest

import recfn


class FakeClock:
    def __init__(self):
        self.now = 0

    def __call__(self):
        return self.now

    def spend(self, nanoseconds):
        self.now += nanoseconds

    def timer(self, nanoseconds, **options):
        return recfn.Timer(lambda: self.spend(nanoseconds), clock=self, **options)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        (lambda timer: timer.timeit(10), "completed"),
        (lambda timer: timer.blocked_autorange(min_run_time=0.05), "completed"),
        (lambda timer: timer.adaptive_autorange(), "converged"),
        (lambda timer: timer.measure(0.01), "converged"),
    ],
)
def test_each_way_of_running_gives_the_time_of_one_call(clock, run, reason):
    result = run(clock.timer(50_000, label="parse", items=10, bytes=100))
    assert result.median == pytest.approx(50e-6)
    assert result.stop_reason == reason
    assert result.items_per_second == pytest.approx(200_000)
    assert result.bytes_per_second == pytest.approx(2_000_000)
    assert not result.has_warnings
    assert "parse" in str(result)


def test_the_real_clock_times_a_real_call():
    result = recfn.Timer(lambda: sum(range(100))).adaptive_autorange(max_run_time=0.2)
    assert 0 < result.p25 <= result.median <= result.p75


def test_each_call_gets_a_fresh_input_made_untimed(clock):
    class Input:
        used = False

    references = []

    def make_input():
        clock.spend(1_000_000)
        references.append(weakref.ref(made := Input()))
        return made

    def consume(given):
        assert not given.used
        given.used = True
        clock.spend(1000)

    timer = recfn.Timer(consume, make_input=make_input, setup=lambda: clock.spend(9), clock=clock)
    assert timer.timeit(20).median == pytest.approx(1e-6)
    assert len(references) >= 20
    assert not any(reference() for reference in references)


def test_hooks_run_and_state_is_restored_after_an_exception():
    log = []
    timer = recfn.Timer(
        lambda: log.append(gc.isenabled()) or 1 / 0,
        threads=4,
        threads_hook=lambda count: log.append(count) or 2,
        on_enter=lambda: log.append("enter"),
        on_leave=lambda: log.append("leave"),
    )
    with pytest.raises(ZeroDivisionError):
        timer.blocked_autorange()
    assert log == [4, "enter", False, "leave", 2]
    assert gc.isenabled()


@pytest.mark.parametrize("make_input", [None, int])
@pytest.mark.parametrize("collect", [False, True])
def test_the_collector_runs_during_a_block_only_if_asked(make_input, collect):
    seen = set()
    recfn.Timer(lambda *_: seen.add(gc.isenabled()), make_input=make_input, gc=collect).timeit(1)
    assert seen == {collect}
    assert gc.isenabled()


def test_on_block_sees_the_blocks_of_the_result(clock):
    blocks = []
    result = clock.timer(10**7, on_block=lambda *block: blocks.append(block)).blocked_autorange()
    assert blocks == [(result.number_per_run, time) for time in result.block_times]


@pytest.mark.parametrize(
    "call",
    [
        "recfn.Timer(int).timeit(10**15)",
        "recfn.Timer(lambda: None).blocked_autorange(min_run_time=1e6)",
        "recfn.Timer(id, make_input=int).measure(min_run_time=1e6, max_run_time=1e6)",
        "recfn.compare_paired(int, float, min_run_time=1e6, max_run_time=1e6)",
    ],
)
def test_ctrl_c_interrupts_a_run(run, call):
    done = run(
        f"""
        import signal, recfn
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        {call}
        """,
        exits=-signal.SIGINT,
    )
    assert "KeyboardInterrupt" in done.stderr


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: recfn.Timer("x + 1"), TypeError, "lambda"),
        (lambda: recfn.Timer(int, setup="import x"), TypeError, "setup must be callable"),
        (lambda: recfn.Timer(int, label=3), TypeError, "label must be a str"),
        (lambda: recfn.Timer(int, threads=0), ValueError, "threads"),
        (lambda: recfn.Timer(int).timeit(0), ValueError, "number"),
        (lambda: recfn.Timer(int).timeit(1e6), TypeError, "number must be an int"),
        (lambda: recfn.Timer(int).measure(max_run_time=None), TypeError, "max_run_time must"),
        (lambda: recfn.Timer(int).adaptive_autorange(0), ValueError, "threshold"),
        (lambda: recfn.Timer(asyncio.sleep), TypeError, "only creates a coroutine"),
        (lambda: recfn.Timer(lambda: (yield)), TypeError, "or a generator"),
        (lambda: recfn.Measurement(1, [1]).quantile(None), TypeError, "p must be a number"),
        (lambda: recfn.parse_measurements("{"), ValueError, "line 1, column 2"),
        (lambda: recfn.Timer(int, clock=float).timeit(1), TypeError, "nanoseconds"),
        (lambda: recfn.compare_paired(int, int, confidence=2), ValueError, "confidence"),
        (lambda: recfn.Measurement(1, []), ValueError, "block"),
        (lambda: recfn.Compare([1]), TypeError, "Measurement"),
    ],
)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


async def stream():
    yield


class Awaitable:
    def __await__(self):
        yield


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: asyncio.sleep(1), "coroutine"),
        (lambda: (yield), "generator"),
        (stream, "async_generator"),
        (Awaitable, "Awaitable"),
    ],
)
@pytest.mark.parametrize(
    "time",
    [
        lambda stmt: recfn.Timer(stmt).timeit(3),
        lambda stmt: recfn.Timer(stmt, make_input=int).measure(),
        lambda stmt: recfn.compare_paired(int, stmt),
    ],
)
def test_a_statement_that_returns_work_still_to_do_is_refused(make, kind, time):
    results = [None]  # Its first result gives nothing away.
    with pytest.raises(TypeError, match=f"only creates an object of type {kind};"):
        time(lambda *_: results.pop() if results else make())
    assert gc.isenabled()


def test_a_statement_may_return_work_that_it_has_run(clock):
    def steps():
        yield clock.spend(1000)

    def drain():
        list(generator := steps())
        return generator

    def finish_task():
        loop.run_until_complete(task := loop.create_task(asyncio.sleep(0, clock.spend(1000))))
        return task

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        for stmt in (drain, finish_task):
            assert recfn.Timer(stmt, clock=clock).timeit(3).median == pytest.approx(1e-6)
        with pytest.raises(TypeError, match="Future"):
            recfn.Timer(loop.create_future).timeit(3)


def test_a_measurement_has_statistics_and_survives_pickling():
    original = recfn.Measurement(10, [10, 20, 30, 40, 100], label="sort", threads=2)
    assert b"_measurement" not in pickle.dumps(original)
    for m in (original, pickle.loads(pickle.dumps(original))):
        assert (m.median, m.mean, m.p25, m.p75, m.iqr) == (3, 4, 2, 4, 2)
        assert (len(m), m.times, m.label, m.threads) == (5, [1, 2, 3, 4, 10], "sort", 2)
        assert m.median_interval.estimate == 3
        assert (m.significant_figures, m.has_warnings) == (1, True)
        assert m.relative_iqr == 2 / 3
        with pytest.raises(AttributeError, match="immutable"):
            m.label = "other"
    [merged] = recfn.merge([original, original])
    assert len(merged) == 10


def test_compare_makes_tables_and_files_that_load_again(tmp_path, capsys):
    compare = recfn.Compare(
        recfn.Measurement(1, [time] * 5, label="<sort>", sub_label="small", description=column)
        for column, time in [("old", 0.002), ("new", 0.001)]
    )
    compare.trim_significant_figures().highlight_warnings().print()
    assert capsys.readouterr().out == compare.table() == str(compare)
    assert all("small" in text for text in (str(compare), compare.to_markdown(), compare.to_csv()))
    assert "\x1b[" in compare.colorize().table()
    assert "&lt;sort&gt;" in compare._repr_html_()
    assert "\x1b" not in compare._repr_html_()
    compare.save(tmp_path / "a.json")
    loaded = recfn.load_measurements(tmp_path / "a.json")
    assert [(m.description, m.median) for m in loaded] == [("old", 0.002), ("new", 0.001)]
    assert [m.times for m in recfn.parse_measurements(compare.to_json())] == [
        m.times for m in loaded
    ]
    with pytest.raises(FileNotFoundError):
        recfn.load_measurements(tmp_path / "missing.json")


def test_google_benchmark_files_go_into_one_table():
    data = Path(__file__).parents[1] / "timer/data"
    old_file, new_file = sorted(data.glob("google-benchmark-*.json"))
    results = recfn.load_measurements(old_file) + recfn.load_measurements(new_file)
    table = recfn.Compare(results).table()
    assert re.search(r"BM_manual/\S+ +\| +4\.00 +\| +4\.00", table)
    assert results[2].times == pytest.approx([0.001, 0.004, 0.009])


def test_compare_paired_gives_a_verdict_for_each_candidate(clock):
    baseline = clock.timer(100_000, description="old")
    result = recfn.compare_paired(baseline, clock.timer(110_000, description="new"), seed=1)
    assert result.verdict == "slower"
    assert result.ratio.estimate == pytest.approx(1.1)
    assert result.difference.estimate == pytest.approx(10e-6)
    assert result.candidate.description == "new"
    assert str(result).startswith("new is 10")
    results = recfn.compare_paired(baseline, [clock.timer(50_000), clock.timer(100_000)])
    assert [each.verdict for each in results] == ["faster", "same"]
