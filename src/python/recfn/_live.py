"""What it means to copy something that is at work in this process."""

from typing import NoReturn, TypeVar

_Self = TypeVar("_Self")


class Live:
    """Copies of an object that holds it share it, as they would a logger. It cannot be pickled."""

    def __copy__(self: _Self) -> _Self:
        return self

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self

    def __reduce__(self) -> NoReturn:
        advice = "; pickle its snapshot()" if hasattr(self, "snapshot") else ""
        raise TypeError(f"recfn: {type(self).__name__} belongs to this process{advice}")
