"""record_function above a function whose work is done later, by what it returns."""

import asyncio
import contextlib
import functools
import gc
import inspect
import threading
import types

import pytest

import recfn


def mark(name):
    with recfn.record_function(name):
        pass


async def fetch(value=3):
    await asyncio.sleep(0)
    mark("work")
    return value


def produce(value=3):
    mark("work")
    yield value


async def stream(value=3):
    yield await fetch(value)


async def first_item(items):
    return [item async for item in items][0]  # noqa: RUF015


RUNNERS = {
    fetch: asyncio.run,
    produce: lambda items: sum(items),
    stream: lambda items: asyncio.run(first_item(items)),
}


def direct(function):
    return lambda *args, **kwargs: function(*args, **kwargs)


def with_wraps(function):
    return functools.wraps(function)(direct(function))


def through_a_variable(function):
    def wrapper(value):
        result = function(value=abs(value))
        str(value)
        return result

    return wrapper


def with_cleanup(function):
    def wrapper(value):
        try:
            return function(value)
        finally:
            str(value)

    return wrapper


def under_a_lock(function):
    def wrapper(value):
        with threading.Lock():
            return function(value)

    return wrapper


def stacked(function):
    return with_wraps(with_cleanup(functools.partial(direct(function))))


@pytest.mark.parametrize("function", RUNNERS)
@pytest.mark.parametrize(
    "wrap", [direct, with_wraps, through_a_variable, with_cleanup, under_a_lock, stacked]
)
def test_one_scope_covers_a_wrapper_and_the_work_that_it_returns(log, wrap, function):
    decorated = recfn.record_function("outer")(wrap(function))
    assert not inspect.iscoroutinefunction(decorated)
    for _ in range(2):
        result = decorated(5)
        assert result.__qualname__ == function.__qualname__
        assert RUNNERS[function](result) == 5
    assert log.lines == ["+outer", "+work", "-work", "-outer"] * 2
    assert log.kinds()["outer"] == "async"


def test_a_returned_coroutine_contains_its_own_scopes_and_not_its_callers(log):
    @recfn.record_function("request")
    def request():
        return fetch()

    async def main():
        pending = request()
        mark("before")
        await pending
        mark("after")

    asyncio.run(main())
    assert log.parents() == {"request": None, "before": None, "work": "request", "after": None}


def test_work_that_the_code_does_not_show_gets_a_scope_apart_from_the_calls(log):
    start = recfn.record_function("start")(lambda function: function())
    assert asyncio.run(start(fetch)) == 3
    assert start(int) == 0
    assert str(log) == "+start -start +start +work -work -start +start -start"
    assert [call.kind for call in log.calls] == ["scope", "async", "scope", "scope"]


def run_in_place():
    return asyncio.run(fetch())


def run_through_a_variable():
    coroutine = fetch()
    return asyncio.run(coroutine)


def run_by_another():
    return (lambda function: sum(function()))(produce)


@pytest.mark.parametrize(
    "function",
    [
        run_in_place,
        run_through_a_variable,
        run_by_another,
        functools.wraps(produce)(lambda: sum(produce())),
        lambda: [item for item in produce()].pop(),
        lambda: [*produce()].pop(),
        lambda: produce().send(None),
    ],
)
def test_a_function_that_does_the_work_itself_has_an_ordinary_scope(log, function):
    assert recfn.record_function("outer")(function)() == 3
    assert str(log) == "+outer +work -work -outer"
    assert log.kinds()["outer"] == "scope"


def test_what_is_shared_started_or_mere_data_is_returned_as_it_is(log):
    def echo():
        yield (yield)

    def primed():
        generator = echo()
        next(generator)
        return generator

    shared = produce()
    assert recfn.record_function("shared")(lambda: shared)() is shared
    assert recfn.record_function("primed")(primed)().send(7) == 7
    assert list(recfn.record_function("data")(lambda: (n for n in "ab"))()) == ["a", "b"]
    assert str(log) == "+shared -shared +primed -primed +data -data"


def test_a_wrappers_own_exception_comes_at_the_call_and_ends_the_scope(log):
    with pytest.raises(TypeError, match="abs"):
        recfn.record_function("outer")(through_a_variable(fetch))("text")
    assert str(log) == "+outer -outer"


def test_a_coroutine_that_never_runs_ends_its_scope_and_warns_as_it_would_have(log):
    decorated = recfn.record_function("outer")(direct(fetch))
    decorated().close()
    with pytest.warns(RuntimeWarning, match="'fetch' was never awaited") as warnings:
        decorated()
        gc.collect()
    assert len(warnings) == 1
    warnings.clear()  # A recorded warning holds its coroutine.
    assert str(log) == "+outer -outer +outer -outer"


def test_a_returned_generator_based_coroutine_stays_awaitable(log):
    @types.coroutine
    def pause():
        yield
        mark("work")

    async def main():
        await recfn.record_function("outer")(direct(pause))()

    asyncio.run(main())
    assert str(log) == "+outer +work -work -outer"


def test_nothing_is_wrapped_while_nothing_observes():
    assert recfn.record_function(direct(produce))().gi_code is produce.__code__


@contextlib.contextmanager
def connection(value):
    mark("open")
    with contextlib.suppress(KeyError):
        yield value
    mark("close")


@contextlib.asynccontextmanager
async def session(value):
    yield await fetch(value)
    mark("close")


@pytest.mark.parametrize("wrap", [lambda function: function, with_wraps])
def test_above_contextmanager_a_scope_covers_the_whole_with_statement(log, wrap):
    with recfn.record_function("outer")(wrap(connection))(5) as value:
        mark(f"body {value}")
        raise KeyError
    assert str(log) == "+outer +open -open +body 5 -body 5 +close -close -outer"


def test_two_marks_above_contextmanager_nest(log):
    with recfn.record_function("a")(recfn.record_function("b")(connection))(5) as value:
        assert value == 5
    assert str(log) == "+a +b +open -open +close -close -b -a"


def test_above_contextmanager_it_is_an_ordinary_scope_also_as_a_decorator(log):
    decorated = recfn.record_function(connection)
    assert inspect.signature(decorated) == inspect.signature(connection)
    body = decorated(5)(mark)
    body("first")
    body("second")
    assert [call.name for call in log.calls].count("connection") == 2
    assert (log.kinds()["connection"], log.parents()["second"]) == ("scope", "connection")


@pytest.mark.parametrize("wrap", [lambda function: function, with_wraps])
def test_above_asynccontextmanager_a_scope_covers_the_whole_with_statement(log, wrap):
    async def main():
        async with recfn.record_function("outer")(wrap(session))(5) as value:
            mark(f"body {value}")
        mark("after")

    asyncio.run(main())
    assert str(log) == "+outer +work -work +body 5 -body 5 +close -close -outer +after -after"
    assert (log.parents()["body 5"], log.parents()["after"]) == ("outer", None)
