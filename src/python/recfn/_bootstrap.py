"""Loads the native module, which needs the GIL. A free-threaded Python turns its GIL on for it."""

import importlib
import sys
import warnings

_NEEDS_GIL = "recfn needs the GIL; run this free-threaded Python with PYTHON_GIL=1"


def _load_with_gil() -> None:
    if getattr(sys.flags, "gil", None) == 0:
        raise ImportError(_NEEDS_GIL)
    # Python warns in the middle of the import. If that raises, the half-made module crashes.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        importlib.import_module("._core", __package__)
    try:
        for warning in caught:
            warnings.warn(warning.message, stacklevel=1)
    except Warning as error:
        raise ImportError(_NEEDS_GIL) from error


if not getattr(sys, "_is_gil_enabled", lambda: True)():
    _load_with_gil()
