"""Observers written in Python, contexts, and the interpreter's exit."""

import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import recfn


def work(name="work", category=None):
    with recfn.record_function(name, category=category):
        pass


def test_end_gets_what_start_returned_and_then_it_is_freed():
    class State:
        pass

    states = []
    observer = recfn.Observer(lambda _: State(), lambda _, state: states.append(weakref.ref(state)))
    with recfn.add_global_observer(observer):
        work()
        assert [state() for state in states] == [None]


def test_filters_pick_names_and_categories(new_log):
    log = new_log()
    with recfn.add_global_observer(log.observer(names=["query*", "x"], categories="db")):
        for name, category in [("query 1", "db"), ("query 2", "net"), ("x", "db"), ("y", "db")]:
            work(name, category)
    assert [call.name for call in log.calls] == ["query 1", "x"]


def test_patterns_from_an_iterator_last_for_every_registration(new_log):
    log = new_log()
    observer = log.observer(names=iter(["wanted"]))
    for _ in range(2):
        with recfn.add_global_observer(observer):
            work("wanted")
            work("other")
    assert [call.name for call in log.calls] == ["wanted"] * 2


def test_sampling_is_unbiased_and_repeatable(new_log):
    def sample():
        log = new_log()
        with recfn.add_global_observer(log.observer(sampling=0.01, needs_inputs=True)):
            recfn.seed_sampling(7)
            for i in range(100_000):
                with recfn.record_function("work", {"i": i}):
                    pass
        assert sum(call.weight for call in log.calls) == pytest.approx(100_000, rel=0.15)
        return [call.inputs["i"] for call in log.calls]

    assert sample() == sample()


def test_a_skipped_call_runs_no_python_code():
    calls = []
    with recfn.add_global_observer(recfn.Observer(lambda _: None, sampling=1e-15)):
        work()
        sys.setprofile(
            lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name)
        )
        work()
        sys.setprofile(None)
    assert calls == ["work"]


def test_a_site_can_have_a_rate_of_its_own(new_log):
    log = new_log()
    with recfn.add_global_observer(log.observer(sampling_sites=1)) as handle:
        work("hot")
        handle.set_site_rate(log.calls[0].site_id, 0)
        work("hot")
        work("rare")
    assert [call.name for call in log.calls] == ["hot", "rare"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sampling": 2}, ValueError, "2"),
        ({"sampling_roots": float("nan")}, ValueError, "nan"),
        ({"sampling": "often"}, TypeError, "sampling must be a number"),
        ({"names": [1]}, TypeError, "names must be a str"),
        ({"categories": 1}, TypeError, "categories must be a str"),
        ({"start": 1}, TypeError, "start must be callable"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        recfn.add_global_observer(recfn.Observer(**options))


def test_a_bad_argument_of_a_handle_is_named():
    with recfn.add_global_observer(recfn.Observer(sampling_sites=1)) as handle:
        with pytest.raises(TypeError, match="timeout must be a number"):
            handle.drain(None)
        with pytest.raises(ValueError, match="site_id cannot be -1"):
            handle.set_site_rate(-1, 0.5)
        with pytest.raises(TypeError, match="rate must be a number"):
            handle.set_site_rate(1, "half")


def test_the_limit_on_observers_is_a_clear_error():
    handles = [recfn.add_global_observer(recfn.Observer()) for _ in range(32)]
    with pytest.raises(RuntimeError, match="32 global observers"):
        recfn.add_global_observer(recfn.Observer())
    assert all(handle.remove() for handle in handles)


def test_removal_frees_the_callbacks_and_the_state_of_open_scopes():
    class Callback:
        def __call__(self, call):
            return self

    callback = Callback()
    reference = weakref.ref(callback)
    handle = recfn.add_global_observer(recfn.Observer(callback))
    del callback
    with recfn.record_function("open"):
        assert not handle.drain(0)
        assert handle.remove()
        assert not handle
    gc.collect()
    assert reference() is None


def test_drain_lets_other_threads_end_their_scopes(new_log):
    log, inside = new_log(), threading.Event()

    def until_drained():
        with recfn.record_function("open"):
            inside.set()
            while recfn.is_active():
                pass

    with recfn.add_global_observer(log.observer()) as handle, ThreadPoolExecutor(1) as pool:
        pool.submit(until_drained)
        inside.wait()
        assert handle.drain(30)
        assert str(log) == "+open -open"


def test_an_observer_outlives_its_handle(run):
    done = run("""
        import gc, recfn
        recfn.add_global_observer(recfn.Observer(lambda call: print(call.name)))
        gc.collect()
        with recfn.record_function("seen"):
            pass
    """)
    assert (done.stdout, done.stderr) == ("seen\n", "")


def test_a_callback_may_open_scopes_and_remove_its_observer():
    results = []

    def start(call):
        work("inside")
        results.append((call.name, handle.remove()))

    handle = recfn.add_global_observer(recfn.Observer(start))
    work("first")
    work("second")
    assert results == [("first", False)]


def test_an_exception_is_counted_and_reported_once_and_costs_the_end(errors):
    ends = []
    before = recfn.diagnostics().callback_exceptions
    with recfn.add_global_observer(recfn.Observer(lambda _: 1 / 0, lambda *_: ends.append(1))):
        work()
        work()
    assert not ends
    assert recfn.diagnostics().callback_exceptions == before + 2
    [message] = errors
    assert "ZeroDivisionError" in message


def test_a_failing_end_leaves_the_programs_own_exception_alone(errors):
    @recfn.record_function
    def fails():
        raise KeyError

    with recfn.add_global_observer(recfn.Observer(end=lambda *_: 1 / 0)), pytest.raises(KeyError):
        fails()
    assert len(errors) == 1


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_ctrl_c_inside_a_callback_reaches_the_program(ending):
    pending = [ending]

    def start(call):
        if pending:
            raise pending.pop()

    with recfn.add_global_observer(recfn.Observer(start, lambda *_: None)), pytest.raises(ending):
        for _ in range(1000):
            work()


def test_a_thread_observer_follows_its_context_into_a_pool(new_log):
    log = new_log()
    with ThreadPoolExecutor(1) as pool, recfn.add_thread_observer(log.observer(needs_ids=True)):
        with recfn.record_function("request"):
            task = recfn.with_context(work)
        pool.submit(task, name="carried").result()
        pool.submit(work, "not carried").result()
        with pytest.raises(TypeError, match="unexpected"):
            pool.submit(task, colour=1).result()
    assert log.parents() == {"request": None, "carried": "request"}


def test_enabled_switches_one_thread_and_nests(log):
    with recfn.enabled(False), ThreadPoolExecutor(1) as pool:
        work("off")
        with recfn.enabled(True):
            work("on again")
        work("off")
        pool.submit(work, "other thread").result()
    work("on")
    assert [call.name for call in log.calls] == ["on again", "other thread", "on"]


def test_removing_an_observer_under_load_returns_and_no_callback_follows(run):
    run("""
        import sys, threading, time, recfn

        sys.setswitchinterval(1e-5)
        done = False
        late = []

        def load():
            while not done:
                with recfn.record_function("work"):
                    pass

        threads = [threading.Thread(target=load) for _ in range(3)]
        for thread in threads:
            thread.start()
        for _ in range(100):
            inside, removed = threading.Event(), []

            def callback(call, state=None, inside=inside, removed=removed):
                inside.set()
                time.sleep(0)
                late.extend(removed)

            handle = recfn.add_global_observer(recfn.Observer(callback, callback))
            inside.wait()
            removed.append(handle.remove())
            assert removed == [True]
        done = True
        assert not late
    """)


@pytest.mark.parametrize("attempt", range(3))
def test_exit_with_daemon_threads_in_scopes_and_callbacks_is_clean(run, attempt):
    done = run(
        """
        import sys, threading, time, recfn

        sys.setswitchinterval(1e-5)
        pause = lambda *_: time.sleep(0.001)

        class Slow:
            __del__ = pause

            def __str__(self):
                return str(pause())

        def block():
            with recfn.record_function("block", {"value": Slow()}):
                recfn.start("pair")
                pause()
                recfn.stop()

        def generator():
            with recfn.record_function("async"):
                yield

        statistics = recfn.Statistics()
        prof = recfn.profile()
        prof.start()
        recfn.add_global_observer(recfn.Observer(lambda _: Slow(), pause, needs_inputs=True))
        jobs = [
            block,
            recfn.record_function(pause),
            recfn.with_context(block),
            lambda: list(generator()),
            statistics.snapshot,
            lambda: recfn.add_global_observer(recfn.Observer(pause)).remove(),
            lambda: recfn.Timer(pause).timeit(10),
        ]
        running = threading.Barrier(len(jobs) + 1)

        def forever(job):
            job()
            running.wait()
            while True:
                job()

        for job in jobs:
            threading.Thread(target=forever, args=(job,), daemon=True).start()
        running.wait()
        block()

        class LongFinalisation:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        sys.modules["late"] = LongFinalisation()
        sys.exit(7)
        """,
        exits=7,
    )
    assert done.stderr == ""


def test_a_forked_child_observes_and_exits(run):
    run("""
        import os, sys, threading, warnings, recfn

        warnings.simplefilter("ignore", DeprecationWarning)
        sys.setswitchinterval(1e-5)
        names = set()
        handle = recfn.add_global_observer(recfn.Observer(lambda call: names.add(call.name)))

        def load():
            while True:
                with recfn.record_function("load"):
                    pass

        threading.Thread(target=load, daemon=True).start()
        for _ in range(5):
            with recfn.record_function("fork"):
                child = os.fork()
            if child == 0:
                with recfn.record_function("child"):
                    pass
                sys.exit(not ("child" in names and handle.remove()))
            assert os.waitpid(child, 0)[1] == 0
    """)


def test_the_error_handler_may_fail(run):
    done = run("""
        import recfn
        recfn.set_error_handler(lambda message: [][0])
        with recfn.add_global_observer(recfn.Observer(lambda _: 1 / 0)), recfn.record_function("a"):
            pass
    """)
    assert "ZeroDivisionError" in done.stderr


def test_callbacks_run_on_the_scopes_thread():
    seen = []
    observer = recfn.Observer(lambda call: seen.append((call.thread_id, threading.get_native_id())))
    with recfn.add_global_observer(observer):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert seen == [(thread.native_id, thread.native_id)]
