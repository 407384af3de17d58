"""Reads bytecode to tell whether a `with` block holds an await or a yield.

Where it cannot tell, the answer is yes: an async scope is never wrong, only less informative.
suspension.cpp asks once for each place in the code.
"""

import dis
import functools
import inspect
import sys
from types import CodeType

# As in suspension.cpp.
_RESUMABLE, _AWAITS, _YIELDS, _ENTERS_FOR_CALLER = 1, 2, 4, 8

_GENERATOR_FLAGS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_ENTERING_NAMES = ("__enter__", "__aenter__", "enter_context", "enter_async_context")


def classify_call(code: CodeType, offset: int) -> int:
    """The traits of a frame of `code` that is making a call at `offset`."""
    resumable = code.co_flags & (_GENERATOR_FLAGS | inspect.CO_COROUTINE)
    return _classify(code, offset) if resumable or code.co_name in _ENTERING_NAMES else 0


@functools.lru_cache(maxsize=4096)
def _classify(code: CodeType, offset: int) -> int:
    try:
        suspends = _with_block_suspends(code, offset)
    except Exception:
        suspends = None
    traits = _ENTERS_FOR_CALLER if suspends is None and code.co_name in _ENTERING_NAMES else 0
    if code.co_flags & _GENERATOR_FLAGS:
        return _RESUMABLE | (0 if suspends is False else _YIELDS)
    if code.co_flags & inspect.CO_COROUTINE:
        return traits | _RESUMABLE | (0 if suspends is False else _AWAITS)
    return traits


def _with_block_suspends(code: CodeType, offset: int) -> bool | None:
    """None unless a with statement is calling `__enter__` at `offset`."""
    bytecode = dis.Bytecode(code)
    instructions = list(bytecode)
    index = max(i for i, instruction in enumerate(instructions) if instruction.offset <= offset)
    here, following = instructions[index : index + 2]
    yields = [i.offset for i in instructions if i.opname in ("YIELD_VALUE", "YIELD_FROM")]

    if sys.version_info < (3, 11):
        if here.opname != "SETUP_WITH":
            return None
        return any(here.offset < place < here.argval for place in yields)

    # The block is whatever sends its exceptions, directly or not, to the statement's handler.
    table = bytecode.exception_entries

    def handlers(place: int) -> list[int]:
        chain: list[int] = []
        while entry := next((e for e in table if e.start <= place < e.end), None):
            if entry.target in chain:
                break
            chain.append(place := entry.target)
        return chain

    inside = handlers(following.offset)
    if not inside or inside[0] in handlers(here.offset):
        return None
    opening = [i.opname for i in instructions if i.offset >= inside[0]][:2]
    if "WITH_EXCEPT_START" not in opening:
        return None
    return any(inside[0] in handlers(place) for place in yields)
