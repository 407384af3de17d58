"""Copies a descriptor, such as a property, with the functions in it decorated."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

Decorator = Callable[[Any], Any]

_ACCESSORS = ("fget", "fset", "fdel")


def wrap_functions(descriptor: Any, decorate: Decorator) -> Any:
    held = {name: getattr(descriptor, name) for name in _function_attributes(descriptor)}
    wrapped = {name: decorate(function) for name, function in held.items()}
    if not isinstance(descriptor, property):
        return _copy(descriptor, wrapped)
    # A subclass's own constructor may take other arguments.
    copy = property.__new__(type(descriptor))
    fget, fset, fdel = (wrapped.get(name, getattr(descriptor, name)) for name in _ACCESSORS)
    property.__init__(copy, fget, fset, fdel, descriptor.__doc__)
    if hasattr(descriptor, "__dict__"):
        vars(copy).update(vars(descriptor))
    return copy


def wrap_dispatch(method: "functools.singledispatchmethod[Any]", decorate: Decorator) -> Any:
    """Covers every implementation, also those that are registered later."""
    return _copy(method, {"dispatcher": _DecoratingDispatcher(method.dispatcher, decorate)})


class _DecoratingDispatcher:
    def __init__(self, dispatcher: Any, decorate: Decorator) -> None:
        self.register, self.registry = dispatcher.register, dispatcher.registry
        self._choose = dispatcher.dispatch
        self._decorate = functools.cache(decorate)

    def dispatch(self, kind: type) -> Any:
        return self._decorate(self._choose(kind))


def _copy(descriptor: Any, changes: dict[str, Any]) -> Any:
    copy = object.__new__(type(descriptor))
    vars(copy).update(vars(descriptor), **changes)
    return copy


def _function_attributes(descriptor: Any) -> list[str]:
    if isinstance(descriptor, functools.partialmethod | functools.cached_property):
        return ["func"]
    attributes = getattr(descriptor, "__dict__", {})
    if isinstance(descriptor, property) or attributes.get("fget"):
        return _accessors_meant(descriptor)
    # Another library's descriptor can be understood if it holds just one function.
    names = [name for name, value in attributes.items() if inspect.isfunction(value)]
    if len({attributes[name] for name in names}) != 1:
        kind = type(descriptor).__name__
        raise TypeError(
            f"record_function() cannot tell which function is meant; put it below @{kind}"
        )
    return names


def _accessors_meant(descriptor: Any) -> list[str]:
    """Above `@size.setter`, the decorator is given the whole property and means only the setter."""
    names = [name for name in _ACCESSORS if getattr(descriptor, name, None) is not None]
    codes = [getattr(inspect.unwrap(getattr(descriptor, name)), "__code__", None) for name in names]
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    # Such an accessor is the latest function of the class body, and has the name of the others.
    defined_here = {
        code.co_firstlineno: name
        for name, code in zip(names, codes, strict=True)
        if code and code in frame.f_code.co_consts and code.co_name.isidentifier()
    }
    if defined_here and len({code and code.co_name for code in codes}) == 1:
        return [defined_here[max(defined_here)]]
    return names
