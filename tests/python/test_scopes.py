"""record_function as a context manager, start and stop, instants and counters."""

import contextlib
import copy
import enum
import gc
import itertools
import pickle
import queue
import random
import sys
import threading
import types
import weakref
from fractions import Fraction
from pathlib import Path

import pytest

import recfn


class Thing:
    pass


def test_scopes_nest_and_end_on_an_exception(log):
    with pytest.raises(KeyError), recfn.record_function("a"), recfn.record_function("b"):
        raise KeyError
    assert str(log) == "+a +b -b -a"
    assert log.parents() == {"a": None, "b": "a"}


def test_a_name_may_be_in_several_categories(log):
    for category in ("db", None, "net"):
        with recfn.record_function(name="query", category=category):
            pass
    assert [call.category for call in log.calls] == ["db", "default", "net"]


@pytest.mark.parametrize("name", [1, None, b"bytes", ["a"], 1.5, int])
@pytest.mark.parametrize("function", [recfn.record_function, recfn.start, recfn.instant])
def test_a_name_that_is_not_a_string_is_a_type_error_even_when_idle(function, name):
    with pytest.raises(TypeError, match="name"):
        function(name)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recfn.record_function("a", 3), "mapping"),
        (lambda: recfn.record_function("a", category=3), "category must be a str"),
        (lambda: recfn.record_function("a", {}, "db"), "at most 2"),
        (lambda: recfn.record_function("a", name="b"), "multiple values"),
        (lambda: recfn.record_function("a", colour="b"), "colour"),
        (lambda: recfn.record_function().__enter__(), "needs a name"),
        (lambda: recfn.RecordFunction.__enter__(3), "RecordFunction"),
        (lambda: recfn.RecordFunction(), "cannot create"),
        (lambda: recfn.start(), "needs a name"),
        (lambda: recfn.stop("a"), "no arguments"),
        (lambda: recfn.counter("a", "many"), "number"),
        (lambda: recfn.counter("a"), "number"),
    ],
)
def test_a_bad_call_says_what_is_wrong(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_any_string_is_a_name(log):
    class Step(str, enum.Enum):
        LOAD = "load"

    for name in ("", "é☃\0x", "\udc80", Step.LOAD, "é" * 1000):
        with recfn.record_function(name):
            pass
    assert [call.name for call in log.calls] == ["", "é☃\0x", "\\udc80", "load", "é" * 127]


def test_one_object_can_be_entered_twice(log):
    scope = recfn.record_function("a")
    with scope as entered, scope:
        assert entered is scope
    with contextlib.ExitStack() as stack:
        stack.enter_context(scope)
    assert str(log) == "+a +a -a -a +a -a"


def test_one_object_ends_each_threads_own_scope():
    scope = recfn.record_function("shared")
    entered, may_leave = threading.Event(), threading.Event()
    ends = []

    def worker():
        with scope:
            entered.set()
            may_leave.wait()

    observer = recfn.Observer(
        lambda c: c.thread_id, lambda c, began: ends.append((began, c.thread_id))
    )
    with recfn.add_global_observer(observer):
        thread = threading.Thread(target=worker)
        with scope:
            thread.start()
            entered.wait()
        may_leave.set()
        thread.join()
    assert ends == [(threading.get_native_id(),) * 2, (thread.native_id,) * 2]


@pytest.mark.parametrize("form", ["object", "pair"])
def test_switching_inside_scopes_never_unpairs_them(form, new_log):
    scope = recfn.record_function("a")
    enter = scope.__enter__ if form == "object" else lambda: recfn.start("a")
    leave = (lambda: scope.__exit__(None, None, None)) if form == "object" else recfn.stop
    draws, log = random.Random(1), new_log()
    expected, observed, on = [], [], True
    with recfn.add_global_observer(log.observer()) as handle:
        for step in itertools.count():
            if draws.random() < 0.3:
                on = not on
                handle.enable() if on else handle.disable()
            if step < 2000 and (not observed or draws.random() < 0.5):
                enter()
                observed.append(on)
                expected += ["+a"] * on
            elif observed:
                leave()
                expected += ["-a"] * observed.pop()
            else:
                break
            assert len(log.lines) == len(expected)
    assert log.lines == expected


def test_an_object_that_is_dropped_ends_its_scope_and_a_stray_exit_ends_none(log):
    scope = recfn.record_function("a")
    with recfn.record_function("outer"):
        scope.__exit__(None, None, None)
        scope.__enter__()
        del scope
    assert str(log) == "+outer +a -a -outer"


def test_a_kept_scope_can_be_copied_and_pickled(log):
    scope = recfn.record_function("a", {"n": 1}, category="db")
    with copy.deepcopy(scope), pickle.loads(pickle.dumps(scope)):
        pass
    assert [(c.name, c.category, c.inputs) for c in log.calls] == [("a", "db", {"n": 1})] * 2


def test_a_stop_without_a_start_raises_and_ends_no_other_scope(log):
    failures = []

    def stop_elsewhere():
        with pytest.raises(RuntimeError, match="no matching start") as failure:
            recfn.stop()
        failures.append(failure)

    with recfn.record_function("block"):
        stop_elsewhere()
        recfn.start("pair", {"n": 1}, category="db")
        thread = threading.Thread(target=stop_elsewhere)
        thread.start()
        thread.join()
        assert len(failures) == 2
        assert str(log) == "+block +pair"
        recfn.stop()
    assert str(log) == "+block +pair -pair -block"


def test_a_thread_that_exits_ends_the_pairs_that_it_left_open():
    ends = queue.Queue()
    with recfn.add_global_observer(recfn.Observer(end=lambda call, _: ends.put(call.name))):
        threading.Thread(target=lambda: (recfn.start("outer"), recfn.start("inner"))).start()
        assert [ends.get(timeout=30) for _ in range(2)] == ["inner", "outer"]


def test_a_pair_may_overlap_a_block(log):
    with recfn.record_function("block"):
        recfn.start("pair")
    recfn.stop()
    assert str(log) == "+block +pair -block -pair"


def test_is_active_follows_observers_and_the_switch():
    assert not recfn.is_active()
    with recfn.add_global_observer(recfn.Observer()):
        assert recfn.is_active()
        recfn.set_enabled(False)
        assert not recfn.is_active()
        recfn.set_enabled(True)


class Unprintable:
    def __str__(self):
        raise ValueError


@pytest.mark.parametrize(
    ("value", "recorded"),
    [
        (True, True),
        (-(2**63), -(2**63)),
        (2**64 - 1, 2**64 - 1),
        (2**64, str(2**64)),
        (1.5, 1.5),
        (Fraction(1, 4), 0.25),
        ("é", "é"),
        ("\udc80", "\\udc80"),
        (None, "None"),
        ((2, 3), [2, 3]),
        ([], []),
        ([2**63], f"[{2**63}]"),
        (["a"], "['a']"),
        (list(range(100)), "[0, 1, 2, 3, 4, 5, ...]"),
        (Path("/a/b"), "/a/b"),
        (types.SimpleNamespace(shape=(4, 5)), [4, 5]),
        (Unprintable(), "<Unprintable>"),
    ],
)
def test_any_value_is_an_argument(log, value, recorded):
    with recfn.record_function("a", {"first": 1, "key": value}):
        pass
    assert log.calls[0].inputs == {"first": 1, "key": recorded}
    assert type(log.calls[0].inputs["key"]) is type(recorded)


def test_args_may_be_any_mapping_or_a_string_and_too_many_are_counted(log):
    for args in (types.MappingProxyType({1: 2}), "text", {f"k{i}": i for i in range(20)}):
        with recfn.record_function("a", args):
            pass
    assert log.calls[0].inputs == {"1": 2}
    assert log.calls[1].inputs == {"args": "text"}
    assert log.calls[2].inputs == {**{f"k{i}": i for i in range(15)}, "...": "5 more"}


def test_numpys_scalars_are_values_and_its_arrays_shapes(log, needs_torch):
    import numpy  # It comes with PyTorch.

    values = [
        numpy.True_,
        numpy.int8(3),
        numpy.float32(0.5),
        numpy.datetime64("2020"),
        numpy.eye(2),
    ]
    with recfn.record_function("a", dict(zip("abcde", values, strict=True))):
        pass
    assert log.calls[0].inputs == {"a": True, "b": 3, "c": 0.5, "d": "2020", "e": [2, 2]}


def test_a_mapping_that_cannot_be_read_does_not_fail_the_program(log):
    class Changing(dict):
        def items(self):
            raise RuntimeError("changed size during iteration")

    with recfn.record_function("a", Changing(n=1)):
        pass
    assert log.calls[0].inputs == {"args": "<Changing>"}


def test_args_are_read_only_for_an_observer_that_wants_them():
    reads = []

    class Costly:
        def __str__(self):
            reads.append(1)
            return "costly"

    def work():
        with recfn.record_function("a", {"value": Costly()}):
            pass

    work()
    with recfn.add_global_observer(recfn.Observer()):
        work()
        assert not reads
        with recfn.add_global_observer(recfn.Observer(needs_inputs=True)):
            work()
    assert reads == [1]


def test_an_interrupt_while_args_are_read_leaves_no_scope_open(log):
    class Interrupted:
        def __str__(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), recfn.record_function("a", {"value": Interrupted()}):
        pass
    with recfn.record_function("b"):
        pass
    assert log.parents() == {"b": None}


@pytest.mark.parametrize("recording", [False, True])
def test_a_weak_reference_to_an_argument_dies_when_the_scope_ends(recording):
    with recfn.profile() if recording else contextlib.nullcontext():
        thing = Thing()
        reference = weakref.ref(thing)
        with recfn.record_function("temporary", {"thing": thing}):
            pass
        with recfn.record_function("kept", {"things": [thing]}) as kept:
            pass
        recfn.start("pair", {"thing": thing})
        recfn.stop()
        del thing
        assert reference() is None
        with kept:
            pass


@pytest.mark.parametrize("fails", [False, True])
def test_an_object_in_a_local_variable_lets_go_of_its_arguments(fails):
    thing = Thing()
    reference = weakref.ref(thing)
    scope = recfn.record_function("kept", {"thing": thing})
    del thing
    with contextlib.suppress(KeyError), scope:
        if fails:
            raise KeyError
    assert reference() is None


def test_a_cycle_through_args_is_collected():
    thing = Thing()
    thing.scope = recfn.record_function("a", {"owner": thing})
    reference = weakref.ref(thing)
    del thing
    gc.collect()
    assert reference() is None


def test_outputs_reach_the_end_callback():
    outputs = []
    observer = recfn.Observer(end=lambda call, _: outputs.append(call.outputs), needs_outputs=True)
    with recfn.add_global_observer(observer):
        with recfn.record_function("read") as scope:
            scope.output("bytes", 12)
            scope.output("path", Path("a"))
        scope.output("late", 1)
    assert outputs == [{"bytes": 12, "path": "a"}]


def test_instants_and_counters_reach_only_observers_that_ask(log, new_log):
    asking = new_log()
    observer = asking.observer(needs_instants=True, needs_counters=True, needs_inputs=True)
    with recfn.add_global_observer(observer):
        recfn.instant("miss", {"key": 7})
        recfn.counter("queue", 3, category="pool")
    assert [(c.kind, c.name, c.category, c.inputs) for c in asking.calls] == [
        ("instant", "miss", "default", {"key": 7}),
        ("counter", "queue", "pool", {"value": 3}),
    ]
    assert not log.lines


def test_scopes_keep_no_reference_to_their_parts(log):
    name, category, value = (f"{word} {id(log)}" for word in ("name", "category", "value"))
    args = {"value": value}
    before = [sys.getrefcount(part) for part in (name, category, value, args)]
    for _ in range(100):
        with recfn.record_function(name, args, category=category):
            recfn.start(name, args, category=category)
            recfn.instant(name, args, category=category)
            recfn.stop()
    assert [sys.getrefcount(part) for part in (name, category, value, args)] == before


@pytest.mark.unsanitized
@pytest.mark.parametrize("observer", ["None", "recfn.Statistics()"])
def test_a_million_distinct_names_leak_neither_references_nor_memory(run, observer):
    done = run(f"""
        import gc, sys, recfn

        def work(numbers, kind=recfn.RecordFunction):
            for i in numbers:
                with recfn.record_function(f"name {{i}}", category=f"kind {{i % 5000}}"):
                    pass
            gc.collect()  # A free-threaded Python adds up a type's references only then.
            pages = int(open("/proc/self/statm").read().split()[1])
            return pages, sys.getallocatedblocks(), sys.getrefcount(kind)

        observer = {observer}
        before = work(range(20_000))
        after = work(range(20_000, 1_020_000))
        print(*(b - a for a, b in zip(before, after)))
        assert not observer or sum(row.count for row in observer.stop()) == 1_020_000
    """)
    pages, blocks, references = map(int, done.stdout.split())
    assert pages < 256
    assert blocks < 100
    assert references == 0


def test_names_past_the_last_site_are_still_recorded_in_full(run):
    run("""
        import recfn

        with recfn.profile() as prof:
            for i in range(5000):
                with recfn.record_function(f"name {i}", {"i": i}, category="db"):
                    recfn.instant(f"instant {i}")
                    recfn.counter(f"counter {i}", i)
        events = [(e.name, e.category, e.inputs) for e in prof.events()]
        assert events == [(f"name {i}", "db", {"i": i}) for i in range(5000)]
        assert prof.trace.instants()[-1].name == "instant 4999"
        last = prof.trace.counters()[-1]
        assert (last.name, last.value) == ("counter 4999", 4999)
    """)


def test_a_second_import_leaves_the_objects_of_the_first_working(run):
    done = run("""
        import gc, sys
        from unittest import mock

        with mock.patch.dict(sys.modules):
            import recfn as first
            kept = [first.record_function("first") for _ in range(1000)]
        import recfn
        gc.collect()

        assert recfn is not first
        with recfn.profile() as prof, kept[0], recfn.record_function("second"):
            del kept
        print(*(event.name for event in prof.events()))
    """)
    assert (done.stdout, done.stderr) == ("first second\n", "")
