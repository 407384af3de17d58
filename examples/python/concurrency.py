"""Follows requests through asyncio tasks and a thread pool."""

import asyncio
from concurrent.futures import Executor, ThreadPoolExecutor

import recfn


@recfn.record_function
def render(number: int) -> str:
    return f"page {number}"


@recfn.record_function("request")
async def handle(number: int, pool: Executor) -> str:
    with recfn.record_function("fetch"):  # async, since it holds an await
        await asyncio.sleep(0.001)
    return await asyncio.wrap_future(pool.submit(recfn.with_context(render), number))


async def main() -> None:
    with ThreadPoolExecutor(2, thread_name_prefix="renderer") as pool:
        await asyncio.gather(*(handle(number, pool) for number in range(10)))


with recfn.profile() as prof:
    asyncio.run(main())
print(prof.key_averages().table())
