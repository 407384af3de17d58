"""Turns any argument into one that the library can record, and that keeps nothing alive."""

import numbers
import operator
import os
import reprlib
import sys
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

Value = bool | int | float | str | list[int]
Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_MOST_ARGS = 16
_LONGEST_LIST = 64  # As in inputs.cpp.
_LONGEST_DESCRIPTION = 255


def check_args(args: object) -> None:
    if not isinstance(args, Mapping):
        raise TypeError(f"a scope's args must be a mapping, not {type(args).__name__}")


def plain_args(args: Mapping[Any, object] | str) -> dict[str, Value]:
    if isinstance(args, str):
        return {"args": _text(args)}
    try:
        count = len(args)
        room = _MOST_ARGS if count <= _MOST_ARGS else _MOST_ARGS - 1
        items = list(islice(args.items(), room))
    except Exception:
        # Another thread may be changing it. A program must not fail only while it is observed.
        return {"args": f"<{type(args).__name__}>"}
    plain = {str(_plain(key)): _plain(value) for key, value in items}
    if count > room:
        plain["..."] = f"{count - room} more"
    return plain


def _text(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _describe(value: object) -> str:
    return _text(str(value)[:_LONGEST_DESCRIPTION])


def _integers(items: object) -> list[int] | None:
    if not isinstance(items, tuple | list) or len(items) > _LONGEST_LIST:
        return None
    fit = all(isinstance(item, numbers.Integral) and abs(int(item)) < 2**63 for item in items)
    return [operator.index(item) for item in items] if fit else None


def _convert(value: Any) -> Value:
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
        return int(value)
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return float(value)
    if isinstance(value, os.PathLike):
        return _text(os.fsdecode(value))
    if isinstance(value, tuple | list | dict | set | frozenset):
        integers = _integers(value)
        return _text(reprlib.repr(value)) if integers is None else integers
    if isinstance(value, bytes | bytearray):
        value = value[:_LONGEST_DESCRIPTION]
    # NumPy's scalars have a shape too, which says nothing of them.
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        return bool(value) if isinstance(value, numpy.bool_) else _describe(value)
    # Printing an array is slow, and may wait for a device.
    shape = _integers(getattr(value, "shape", None))
    return _describe(value) if shape is None else shape


def _plain(value: object) -> Value:
    try:
        return _convert(value)
    except Exception:
        return f"<{type(value).__name__}>"


def path_bytes(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"recfn: the path {path!r} holds a null byte")
    return encoded


def patterns(given: str | Iterable[str], option: str) -> tuple[str, ...]:
    """For options that are used again: an iterator would then be empty, which means every name."""
    if not isinstance(given, Iterable):
        raise TypeError(f"recfn: {option} must be a str or several, not {type(given).__name__}")
    return (given,) if isinstance(given, str) else tuple(given)
