"""What differs between interpreters: fork's warning about threads, exit, and free threading."""

import sysconfig

import pytest


def test_fork_does_not_warn_of_recfns_threads_and_they_carry_on(run):
    done = run(
        """
        import os, queue, signal, sys, warnings, recfn

        warnings.simplefilter("always")
        dumps = queue.Queue()
        statistics = recfn.Statistics(overhead_budget=0.01)
        recfn.MetricsWriter(statistics, "a.prom", interval=3600)
        recfn.FlightRecorder(dump_signal=signal.SIGUSR2, on_dump=dumps.put)
        with recfn.record_function("after the first write"):
            pass
        threads = len(os.listdir("/proc/self/task"))
        for _ in range(50):
            child = os.fork()
            if child == 0:
                os._exit(len(os.listdir("/proc/self/task")) != 1)
            assert os.waitpid(child, 0)[1] == 0
        assert len(os.listdir("/proc/self/task")) == threads == 4
        signal.raise_signal(signal.SIGUSR2)
        assert dumps.get(timeout=60).error is None
        with open("a.prom") as file:
            assert "after the first write" not in file.read()
        """,
    )
    assert done.stderr == ""


def test_fork_does_not_wait_for_good_for_on_dump_nor_fail_inside_it(run):
    run("""
        import os, threading, recfn

        inside, forked = threading.Event(), threading.Event()
        statuses = []

        def fork():
            statuses.append(os.waitpid(os.fork() or os._exit(0), 0)[1])

        def on_dump(dump):
            fork()
            inside.set()
            forked.wait()

        with recfn.FlightRecorder(on_dump=on_dump) as recorder:
            recorder.dump()
            inside.wait()
            fork()
            forked.set()
        assert statuses == [0, 0]
    """)


def test_observers_can_be_removed_during_exit_unless_a_thread_is_inside_one(run):
    done = run(
        """
        import atexit, threading

        def add_and_remove():
            handles = (recfn.add_global_observer(recfn.Observer(print)) for _ in range(100))
            print(all(handle.remove() for handle in handles))

        def daemon():
            exiting.wait()
            add_and_remove()

        @atexit.register  # Before the import, so that it runs after recfn's own.
        def late():
            exiting.set()
            thread.join()
            add_and_remove()
            print(idle.remove(), stuck.remove())

        import recfn

        exiting, inside = threading.Event(), threading.Event()
        thread = threading.Thread(target=daemon, daemon=True)
        thread.start()
        idle = recfn.add_global_observer(recfn.Observer(print, names="none"))
        wait = recfn.Observer(lambda _: (inside.set(), threading.Event().wait()))
        stuck = recfn.add_global_observer(wait)
        threading.Thread(target=recfn.start, args=("scope",), daemon=True).start()
        inside.wait()
        """,
    )
    assert (done.stdout, done.stderr) == ("True\nTrue\nTrue False\n", "")


@pytest.mark.parametrize("strict", [False, True])
def test_import_works_with_the_gil_and_is_refused_without(run, monkeypatch, strict):
    program = """
        try:
            import recfn
        except ImportError as error:
            print(error)
        else:
            print("imported")
    """
    warnings = {"PYTHONWARNINGS": "error" if strict else "default"}
    done = run(program, **warnings, PYTHON_GIL="1")
    assert (done.stdout, done.stderr) == ("imported\n", "")
    if not sysconfig.get_config_var("Py_GIL_DISABLED"):
        return
    assert "PYTHON_GIL=1" in run(program, **warnings, PYTHON_GIL="0").stdout
    monkeypatch.delenv("PYTHON_GIL", raising=False)
    done = run(program, **warnings)
    if strict:
        assert ("PYTHON_GIL=1" in done.stdout, done.stderr) == (True, "")
    else:
        assert (done.stdout, "(GIL) has been enabled" in done.stderr) == ("imported\n", True)
