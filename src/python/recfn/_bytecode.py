"""Reads bytecode to tell whether a function returns the result of a certain call untouched.

Where it cannot tell, the answer is no.
"""

import dis
import itertools
import sys
from collections.abc import Collection, Iterator
from types import CodeType

_CALLS = (
    "CALL",
    "CALL_KW",
    "CALL_FUNCTION",
    "CALL_FUNCTION_KW",
    "CALL_FUNCTION_EX",
)
# What follows the value of a `return`, also in a with block or under Python 3.10's try.
_RETURNING = ("RETURN_VALUE", "SWAP", "POP_BLOCK")


def returns_call_of(code: CodeType, names: Collection[str]) -> bool:
    """`names` are global or enclosing variables."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for index, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in names:
            after_call = _after_call(steps[index + 1 :])
            if after_call and _returns_top(after_call, steps):
                return True
    return False


def _depths(steps: list[dis.Instruction]) -> Iterator[int]:
    """How much the stack has grown after each step, if no jump is taken."""
    return itertools.accumulate(dis.stack_effect(s.opcode, s.arg, jump=False) for s in steps)


def _after_call(steps: list[dis.Instruction]) -> list[dis.Instruction]:
    """The steps after the call of what was just loaded; none if it is not what is called."""
    # From Python 3.11 on, a call also takes an empty slot that is loaded with the function.
    with_result = 0 if sys.version_info < (3, 11) or steps[0].opname == "PUSH_NULL" else -1
    for index, depth in enumerate(_depths(steps)):
        if steps[index].opname in _CALLS and depth <= with_result:
            return steps[index + 1 :] if depth == with_result else []
    return []


def _returns_top(steps: list[dis.Instruction], all_steps: list[dis.Instruction]) -> bool:
    first = steps[0]
    if first.opname in _RETURNING:
        return True
    if first.opname.startswith("STORE_FAST"):
        return _is_only_returned(_variables(first)[0], all_steps)
    if first.opname in ("GET_ITER", "LOAD_ATTR", "LOAD_METHOD"):
        return False
    # A `finally` block runs with the value on the stack beneath it.
    for following, depth in zip(steps[1:], _depths(steps), strict=False):
        if depth < 0 or following.opname == "RETURN_VALUE":
            return depth == 0
    return False


def _is_only_returned(variable: str, steps: list[dis.Instruction]) -> bool:
    uses = [
        following.opname
        for step, following in itertools.pairwise(steps)
        if "LOAD_FAST" in step.opname and variable in _variables(step)[-step.opname.count("LOAD") :]
    ]
    return bool(uses) and all(use in _RETURNING for use in uses)


def _variables(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13 on, one instruction may store or load two."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)
