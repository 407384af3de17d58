"""Blocks that an await or a yield suspends, and what is inside them."""

import asyncio
import collections
import contextlib

import pytest

import recfn


def leaf(name):
    with recfn.record_function(name):
        pass


async def in_a_block(name, body):
    with recfn.record_function(name):
        await body()


async def decorated(name, body):
    await recfn.record_function(name)(body)()


async def through_contextmanager(name, body):
    @contextlib.contextmanager
    def scope():
        with recfn.record_function(name):
            yield

    with scope():
        await body()


async def through_asynccontextmanager(name, body):
    @contextlib.asynccontextmanager
    async def scope():
        with recfn.record_function(name):
            yield

    async with scope():
        await body()


async def through_exit_stack(name, body):
    with contextlib.ExitStack() as stack:
        stack.enter_context(recfn.record_function(name))
        await body()


async def through_a_class(name, body):
    class Scope:
        def __enter__(self):
            self.scope = recfn.record_function(name).__enter__()

        def __exit__(self, *exception):
            self.scope.__exit__(*exception)

    with Scope():
        await body()


async def deep_in_a_block(name, body):
    with recfn.record_function(name):
        for _ in range(1):
            try:
                raise KeyError
            except KeyError:
                with contextlib.nullcontext():
                    await body()


FORMS = [
    in_a_block,
    decorated,
    through_contextmanager,
    through_asynccontextmanager,
    through_exit_stack,
    through_a_class,
    deep_in_a_block,
]


def interleave(form, names):
    async def request(name):
        async def body():
            leaf(f"{name}.before")
            await asyncio.sleep(0)
            leaf(f"{name}.after")

        await form(name, body)
        leaf(f"{name}.outside")

    async def main():
        await asyncio.gather(*map(request, names))

    asyncio.run(main())


@pytest.mark.parametrize("form", FORMS)
def test_interleaved_tasks_do_not_become_each_others_children(log, form):
    interleave(form, "ab")
    assert log.lines.index("+b") < log.lines.index("-a") < log.lines.index("-b")
    assert log.parents() == {
        **{"a": None, "a.before": "a", "a.after": "a", "a.outside": None},
        **{"b": None, "b.before": "b", "b.after": "b", "b.outside": None},
    }


def test_a_trace_keeps_interleaved_tasks_apart():
    with recfn.profile() as prof:
        interleave(in_a_block, "ab")
    events = prof.events()
    assert [e.name for e in events if e.is_async] in (["a", "b"], ["b", "a"])
    assert [e.parent for e in events] == [None] * 8


def test_a_block_without_an_await_is_an_ordinary_scope(log):
    @contextlib.contextmanager
    def wrapped():
        with recfn.record_function("wrapped"):
            yield

    async def main():
        with recfn.record_function("waits"):
            await asyncio.sleep(0)
            try:
                with recfn.record_function("computes"), wrapped():
                    leaf("leaf")
            finally:
                await asyncio.sleep(0)

    asyncio.run(main())
    assert log.kinds() == {
        "waits": "async",
        "computes": "scope",
        "wrapped": "scope",
        "leaf": "scope",
    }
    assert log.parents() == {
        "waits": None,
        "computes": "waits",
        "wrapped": "computes",
        "leaf": "wrapped",
    }


def test_a_block_that_yields_is_not_the_parent_of_its_consumer(log):
    def produce():
        with recfn.record_function("step"):
            leaf("leaf")
        with recfn.record_function("yields"):
            yield

    for _ in produce():
        leaf("consumer")
    assert log.parents() == {"step": None, "leaf": "step", "yields": None, "consumer": None}


def test_tasks_and_threads_that_a_block_starts_are_inside_it(log):
    async def main():
        with recfn.record_function("request"):
            await asyncio.create_task(in_a_block("task", lambda: asyncio.to_thread(leaf, "thread")))
            loop = asyncio.get_running_loop()
            await loop.run_in_executor(None, recfn.with_context(leaf), "pool")

    asyncio.run(main())
    assert log.parents() == {
        "request": None,
        "task": "request",
        "thread": "task",
        "pool": "request",
    }


def test_tasks_that_share_one_object_each_end_their_own_scope():
    scope = recfn.record_function("shared")
    pairs = []

    async def task(pauses):
        with scope:
            for _ in range(pauses):
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(task(2), task(3), task(1), task(4))

    observer = recfn.Observer(
        lambda _: asyncio.current_task(),
        lambda _, began: pairs.append(began is asyncio.current_task()),
    )
    with recfn.add_global_observer(observer):
        asyncio.run(main())
    assert pairs == [True] * 4


def test_sampling_roots_keeps_whole_requests_across_awaits(new_log):
    log = new_log()
    with recfn.add_global_observer(log.observer(sampling_roots=0.5)):
        recfn.seed_sampling(1)
        interleave(in_a_block, map(str, range(200)))
    seen = collections.Counter(c.name.split(".")[0] for c in log.calls if "outside" not in c.name)
    assert set(seen.values()) == {3}
    assert 70 < len(seen) < 130


def test_a_block_that_outlasts_its_root_is_kept_or_skipped_with_it(new_log):
    async def request(name, began, go_on):
        with recfn.record_function(f"{name}.block"):
            began.set_result(None)
            await go_on
            leaf(f"{name}.late")

    log = new_log()
    with (
        recfn.add_global_observer(log.observer(sampling_roots=0.5)),
        contextlib.closing(asyncio.new_event_loop()) as loop,
    ):
        recfn.seed_sampling(1)
        for name in range(200):
            began, go_on = loop.create_future(), loop.create_future()
            task = loop.create_task(request(name, began, go_on))
            with recfn.record_function(f"{name}.root"):
                loop.run_until_complete(began)
            go_on.set_result(None)
            loop.run_until_complete(task)
    seen = collections.Counter(call.name.split(".")[0] for call in log.calls)
    assert set(seen.values()) == {3}
    assert 70 < len(seen) < 130


def test_async_with_shares_a_statement_with_a_lock_and_contains_its_tasks_scopes(log):
    async def request(name, lock):
        async with recfn.record_function(name) as scope, lock:
            assert isinstance(scope, recfn.RecordFunction)
            await asyncio.sleep(0)
            with recfn.record_function(f"in {name}"):
                pass

    async def main():
        lock = asyncio.Lock()
        await asyncio.gather(request("a", lock), request("b", lock))

    asyncio.run(main())
    assert str(log) == "+a +b +in a -in a -a +in b -in b -b"
    assert log.parents() == {"a": None, "b": None, "in a": "a", "in b": "b"}


def test_async_with_on_one_object_ends_each_tasks_own_scope_and_lets_exceptions_through():
    scope, ends = recfn.record_function("shared"), []

    async def task(pauses):
        async with scope:
            for _ in range(pauses):
                await asyncio.sleep(0)
            raise KeyError(pauses)

    async def main():
        return await asyncio.gather(task(1), task(3), task(2), return_exceptions=True)

    observer = recfn.Observer(
        lambda _: asyncio.current_task(),
        lambda _, began: ends.append(began is asyncio.current_task()),
    )
    with recfn.add_global_observer(observer):
        assert [error.args for error in asyncio.run(main())] == [(1,), (3,), (2,)]
    assert ends == [True] * 3


def test_an_async_exit_stack_takes_a_scope(log):
    async def main():
        async with contextlib.AsyncExitStack() as stack:
            await stack.enter_async_context(recfn.record_function("stacked"))
            await asyncio.sleep(0)
            with recfn.record_function("inside"):
                pass

    asyncio.run(main())
    assert str(log) == "+stacked +inside -inside -stacked"
    assert log.parents()["inside"] == "stacked"
