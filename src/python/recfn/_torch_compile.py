"""Lets torch.compile trace through recfn's marks, by leaving them out of the compiled code."""

from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from . import _core
from ._after_import import after_import

_told = False


def install(hooks: Iterable[object]) -> None:
    """`hooks` are what the native module calls."""
    codes = [hook.__code__ for hook in hooks if isinstance(hook, FunctionType)]
    after_import("torch._dynamo", lambda dynamo: _teach_compiler(dynamo, codes))


def _teach_compiler(dynamo: ModuleType, hooks: list[CodeType]) -> None:
    if hasattr(_core.RecordFunction, "_stand_in"):
        return  # The package has been imported twice, and both times got the same native module.
    _core.RecordFunction._stand_in = _NoScope()
    try:
        dynamo.assume_constant_result(_tell_once)
        for mark, stand_in in _STAND_INS.items():
            dynamo.substitute_in_graph(mark, skip_signature_check=True)(stand_in)
        _teach_objects(dynamo)
        _leave_uncompiled(dynamo, hooks)
    except Exception as error:
        _core.report_error(f"this torch.compile may break its graph at a scope: {error!r}")


def _teach_objects(dynamo: ModuleType) -> None:
    """PyTorch has no public way to stand in for the instances of a native type."""
    variables, attribute_of = dynamo.variables, dynamo.source.AttrSource
    builder_type = variables.builder.VariableBuilder

    def build_scope(builder: Any, scope: Any) -> Any:
        _tell_once()
        builder.install_guards(dynamo.guards.GuardBuilder.TYPE_MATCH)
        source = attribute_of(builder.source, "_stand_in")
        return variables.ctx_manager.GenericContextWrappingVariable(scope._stand_in, source=source)

    def build_function(builder: Any, traced: Any) -> Any:
        _tell_once()
        source = attribute_of(builder.source, "_traced_function")
        return builder_type(builder.tx, source)(traced._traced_function)

    # A decorated method is taken for a plain one, but its defaults and closure can be guarded only
    # on the true function.
    def get_source(variable: Any) -> Any:
        source, function = own_get_source(variable), variable.fn
        while type(function) is _core.TracedFunction:
            _tell_once()
            source = source and attribute_of(source, "_traced_function")
            function = function._traced_function
        return source

    for traces_numpy in (False, True):
        builders = builder_type._type_dispatch_impl(traces_numpy)
        builders.update({_core.RecordFunction: build_scope, _core.TracedFunction: build_function})
    own_get_source = variables.UserFunctionVariable.get_source
    variables.UserFunctionVariable.get_source = get_source


def _leave_uncompiled(dynamo: ModuleType, hooks: list[CodeType]) -> None:
    """A decorated function that is itself compiled opens its scope while the compiler is watching
    for frames. It must take neither a hook's frame, nor those of what the hook calls."""
    skip = dynamo.types.FrameAction.SKIP
    for code in hooks:
        dynamo.eval_frame.set_code_exec_strategy(code, dynamo.types.FrameExecStrategy(skip, skip))


def _tell_once() -> None:
    """The compiler runs this while it traces."""
    global _told
    if not _told:
        _told = True
        _core.report_error("scopes inside torch.compile are not recorded; wrap the compiled call")


class _NoScope:
    def __enter__(self) -> "_NoScope":
        return self

    def __exit__(self, *exception: object) -> None:
        return None

    def __call__(self, function: Any) -> Any:
        return function

    def output(self, key: str, value: object) -> None:
        return None


def _no_scope(name: Any = None, args: object = None, *, category: object = None) -> Any:
    _tell_once()
    return name if callable(name) else _NoScope()


def _no_event(*args: object, **kwargs: object) -> None:
    _tell_once()


def _not_active() -> bool:
    return False


_STAND_INS: dict[Any, Any] = {
    _core.record_function: _no_scope,
    _core.instant: _no_event,
    _core.counter: _no_event,
    _core.is_active: _not_active,
}
