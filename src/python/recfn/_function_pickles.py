"""Pickles a decorated function as its pickler would a plain one: by name, or else by value."""

import functools
import sys
from typing import Any

from ._core import RecordFunction, TracedFunction


def reduce_traced(traced: Any, scope: RecordFunction, function: object) -> str | tuple[Any, ...]:
    # `__reduce__` is not told who asks. Both libraries ask from a method of their pickler.
    caller = sys._getframe().f_back
    if caller and _sends_by_value(type(caller.f_locals.get("self")), traced):
        return TracedFunction, (scope, function), vars(traced), None, None, _set_attributes
    return str(traced.__qualname__)


def _set_attributes(traced: object, attributes: dict[str, object]) -> None:
    vars(traced).update(attributes)


def _sends_by_value(pickler: type, traced: Any) -> bool:
    for base in pickler.__mro__:
        # Other packages, such as joblib and Ray, hold copies of these.
        packages = {part.strip("_") for part in base.__module__.split(".")}
        if base.__name__.endswith("Pickler") and packages & {"cloudpickle", "dill"}:
            return not _can_be_imported(traced) or _is_registered(base, traced.__module__)
    return False


def _can_be_imported(traced: Any) -> bool:
    try:
        path = traced.__qualname__.split(".")
        found = functools.reduce(getattr, path, sys.modules[traced.__module__])
    except (AttributeError, KeyError):
        return False
    return found is traced and traced.__module__ != "__main__"


def _is_registered(pickler: type, module: str) -> bool:
    """Whether `cloudpickle.register_pickle_by_value` was given the module, or its package."""
    list_names = getattr(sys.modules[pickler.__module__], "list_registry_pickle_by_value", list)
    return any(f"{module}.".startswith(f"{name}.") for name in list_names())
