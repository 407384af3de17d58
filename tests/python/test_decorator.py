"""record_function as a decorator, on each kind of function."""

import asyncio
import contextlib
import functools
import gc
import inspect
import pickle
import threading
import time
import traceback
import types
import typing
import weakref

import pytest

import recfn


def plain(a: int, /, b: str = "b", *rest, key: float = 1.0, **more) -> tuple:
    """The docstring."""
    return a, b, rest, key, more


def generator(a: int, b=2):
    yield a


async def coroutine(a: int, b=2):
    return a


async def async_generator(a: int, b=2):
    yield a


@recfn.record_function
def at_module_level():
    pass


@pytest.mark.parametrize("function", [plain, generator, coroutine, async_generator])
@pytest.mark.parametrize(
    "decorator", [recfn.record_function, recfn.record_function("name"), recfn.record_function()]
)
def test_inspect_says_the_same_of_a_decorated_function(function, decorator):
    decorated = decorator(function)
    for ask in (
        inspect.signature,
        inspect.isfunction,
        inspect.isroutine,
        inspect.isgeneratorfunction,
        inspect.iscoroutinefunction,
        inspect.isasyncgenfunction,
        inspect.getdoc,
        inspect.getsource,
        inspect.getmodule,
        inspect.unwrap,
        typing.get_type_hints,
        lambda f: (f.__name__, f.__qualname__),
    ):
        assert ask(decorated) == ask(function)


def test_a_call_passes_through_whether_observed_or_not(new_log):
    decorated = recfn.record_function("step", {"n": 1}, category="db")(plain)
    expected = (1, "x", (3,), 2.0, {"z": 0})
    assert decorated(1, "x", 3, key=2.0, z=0) == expected
    log = new_log()
    with recfn.add_global_observer(log.observer(needs_inputs=True)):
        assert decorated(1, "x", 3, key=2.0, z=0) == expected
    [call] = log.calls
    assert (call.name, call.category, call.inputs) == ("step", "db", {"n": 1})
    assert (call.file, call.function, call.line) == (
        __file__,
        "plain",
        plain.__code__.co_firstlineno,
    )


def test_an_exception_ends_the_scope_and_its_traceback_has_no_extra_frame(log):
    @recfn.record_function("fails")
    def fails():
        raise KeyError("key")

    with pytest.raises(KeyError, match="key") as failure:
        fails()
    assert len(traceback.extract_tb(failure.tb)) == 2
    assert str(log) == "+fails -fails"


class Model:
    @recfn.record_function
    def method(self, x):
        return self, x

    @recfn.record_function
    @classmethod
    def outer(cls):
        return cls

    @classmethod
    @recfn.record_function
    def inner(cls):
        return cls

    @recfn.record_function(category="db")
    @staticmethod
    def static(x):
        return x

    @property
    @recfn.record_function
    def size(self):
        return 3


def test_methods_of_every_sort_bind_and_are_named_after_their_class(log):
    model = Model()
    assert model.method(1) == Model.method(model, 1) == (model, 1)
    assert model.outer() is model.inner() is Model
    assert model.static(2) == 2
    assert model.size == 3
    names = ["method", "method", "outer", "inner", "static", "size"]
    assert [call.name for call in log.calls] == [f"Model.{name}" for name in names]
    assert inspect.ismethod(model.method)
    assert str(inspect.signature(model.method)) == "(x)"


def test_methods_that_python_makes_class_methods_by_itself_stay_so(log):
    class Base:
        @recfn.record_function("subclass")
        def __init_subclass__(cls, size):
            cls.size = size

        @recfn.record_function("item")
        def __class_getitem__(cls, item):
            return cls.size, item

    class Derived(Base, size=3):
        pass

    assert Derived[4] == (3, 4)
    assert str(log) == "+subclass -subclass +item -item"


def test_other_callables_can_be_decorated(log):
    class Handler:
        async def __call__(self):
            return 3

    assert recfn.record_function(len)("ab") == 2
    assert recfn.record_function("part")(functools.partial(max, 1))(0) == 1
    assert asyncio.run(recfn.record_function("handler")(Handler())()) == 3
    assert log.kinds() == {"len": "scope", "part": "scope", "handler": "async"}


@pytest.mark.parametrize("target", [Model, Model.__dict__["__weakref__"], 3])
def test_what_is_not_a_function_is_refused(target):
    with pytest.raises(TypeError, match="function"):
        recfn.record_function("name")(target)


def test_a_decorated_function_is_pickled_by_name_and_is_collected():
    assert pickle.loads(pickle.dumps(at_module_level)) is at_module_level

    def make():
        @recfn.record_function
        def recursive():
            return recursive

        return weakref.ref(recursive)

    reference = make()
    gc.collect()
    assert reference() is None


def test_times_are_right_under_recursion_and_across_threads():
    all_innermost = threading.Barrier(3)
    least = {}

    @recfn.record_function("down")
    def down(depth):
        began = time.perf_counter_ns()
        sum(range(20_000))
        down(depth - 1) if depth else all_innermost.wait()
        least[threading.get_native_id(), 3 - depth] = time.perf_counter_ns() - began

    with recfn.profile() as prof:
        threads = [threading.Thread(target=down, args=(3,)) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    events = prof.events()
    assert sorted((e.thread_id, e.depth) for e in events) == sorted(least)
    for event in events:
        assert event.duration_ns >= 0.99 * least[event.thread_id, event.depth]
        assert event.parent is None or event.duration_ns < events[event.parent].duration_ns
    [row] = prof.key_averages()
    assert (row.count, row.sum_ns) == (12, sum(e.duration_ns for e in events))
    assert row.total_ns == sum(e.duration_ns for e in events if e.depth == 0)


def test_a_generator_is_covered_from_its_first_step_to_its_last(log):
    @recfn.record_function("gen")
    def echo():
        try:
            received = yield 1
            yield received
        except KeyError:
            yield "caught"
        return "done"

    steps = echo()
    assert not log.lines
    assert next(steps) == 1
    with recfn.record_function("consumer"):
        assert steps.send("sent") == "sent"
    assert steps.throw(KeyError) == "caught"
    with pytest.raises(StopIteration, match="done"):
        next(steps)
    assert str(log) == "+gen +consumer -consumer -gen"
    assert log.parents()["consumer"] is None


def test_a_generator_may_be_closed_early_on_another_thread(log):
    steps = recfn.record_function("gen")(generator)(1)
    next(steps)
    thread = threading.Thread(target=steps.close)
    thread.start()
    thread.join()
    assert str(log) == "+gen -gen"


def test_a_coroutine_is_covered_while_it_runs_and_not_when_it_is_made(new_log):
    log = new_log()

    @recfn.record_function("task")
    async def task():
        await asyncio.sleep(0)
        log.lines.append("resumed")
        return 3

    made_while_idle = task()
    with recfn.add_global_observer(log.observer()):
        assert asyncio.run(made_while_idle) == 3
    assert str(log) == "+task resumed -task"


def test_a_cancelled_coroutine_ends_its_scope(log):
    async def main():
        wait = recfn.record_function("wait")(asyncio.Event().wait)
        never_started, started = asyncio.create_task(wait()), asyncio.create_task(wait())
        never_started.cancel()
        await asyncio.sleep(0)
        started.cancel()
        await asyncio.wait([never_started, started])

    asyncio.run(main())
    assert str(log) == "+wait -wait"


def test_a_generator_based_coroutine_stays_awaitable(log):
    @recfn.record_function("pause")
    @types.coroutine
    def pause():
        yield

    async def main():
        await pause()

    asyncio.run(main())
    assert str(log) == "+pause -pause"


def test_an_async_generator_takes_sends_throws_and_a_close(log):
    @recfn.record_function("stream")
    async def stream():
        try:
            yield (yield 1)
        except KeyError:
            yield "caught"
        finally:
            await asyncio.sleep(0)
            log.lines.append("cleanup")

    async def main():
        steps = stream()
        assert await anext(steps) == 1
        assert await steps.asend("sent") == "sent"
        assert await steps.athrow(KeyError()) == "caught"
        await steps.aclose()
        assert [item async for item in stream()] == [1, None]

    asyncio.run(main())
    assert str(log) == "+stream cleanup -stream +stream cleanup -stream"


@pytest.mark.parametrize("kept", [False, True])
def test_an_abandoned_async_generator_is_closed_once_by_its_loop(log, caplog, kept):
    @recfn.record_function("stream")
    async def stream():
        try:
            yield 1
        finally:
            await asyncio.sleep(0)
            log.lines.append("cleanup")

    async def main():
        steps = stream()
        await anext(steps)
        if not kept:
            steps = None
            while "-stream" not in log.lines:
                await asyncio.sleep(0)
        return steps

    asyncio.run(main())
    assert str(log) == "+stream cleanup -stream"
    assert not caplog.records


def test_it_goes_under_contextmanager(log):
    @contextlib.contextmanager
    @recfn.record_function("managed")
    def managed():
        yield 3

    with managed() as value:
        log.lines.append(str(value))
    assert str(log) == "+managed 3 -managed"
