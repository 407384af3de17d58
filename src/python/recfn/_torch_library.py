"""Compiles <recfn/integrations/aten.hpp> against the installed PyTorch, and caches the result."""

import ctypes
import fcntl
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from . import _core

_SOURCE = """
#include <recfn/integrations/aten.hpp>

extern "C" __attribute__((visibility("default"))) void recfn_connect_torch_ops() noexcept {
  recfn::connect_torch_ops();
}
"""
_PACKAGE = Path(_core.__file__).parent


def load(torch: ModuleType) -> ctypes.CDLL:
    """Raises RuntimeError, which names the cause and the remedy."""
    library = _cache() / f"torch_ops-{_fingerprint(torch)}.so"
    try:
        is_cached = _is_readable(library)
    except OSError as error:
        raise _error(
            f"cannot be read from {library.parent} ({error}); let this user read that folder "
            "and its files, or set RECFN_CACHE to another"
        ) from error
    if not is_cached:
        # A cache that was chosen may be filled by one user for another, as in an image.
        mode = 0o755 if os.environ.get("RECFN_CACHE") else 0o700
        command = _command(torch)
        try:
            library.parent.mkdir(parents=True, exist_ok=True, mode=mode)
            with _turn_to_compile(library):
                if not library.exists():
                    _compile(command, library, torch.__version__)
        except OSError as error:
            raise _error(
                f"cannot be compiled into {library.parent} ({error}); "
                "set RECFN_CACHE to a folder that can be written"
            ) from error
    try:
        return ctypes.CDLL(str(library))
    except OSError as error:
        raise _error(
            f"cannot be loaded with PyTorch {torch.__version__} ({error}); delete {library} to "
            "compile it again, with CXX set to the compiler of this environment if it has one"
        ) from error


def _is_readable(library: Path) -> bool:
    """False if it is missing. Raises OSError if it is out of this user's reach."""
    try:
        library.open("rb").close()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _error(text: str) -> RuntimeError:
    return RuntimeError(f"recfn: the native part of torch_ops {text}")


def _cache() -> Path:
    if chosen := os.environ.get("RECFN_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser(), "recfn")


def _flags(torch: ModuleType) -> list[str]:
    return [
        *("-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC", "-fno-plt", "-fvisibility=hidden"),
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    ]


def _torch_libraries(torch: ModuleType) -> list[Path]:
    folders = [Path(torch.__path__[0], "lib"), Path(sys.prefix, "lib")]
    for folder in folders:
        libraries = [folder / "libtorch_cpu.so", folder / "libc10.so"]
        if all(library.exists() for library in libraries):
            return libraries
    raise _error(f"needs libtorch_cpu.so and libc10.so, which are not in {folders[0]}")


def _fingerprint(torch: ModuleType) -> str:
    """Leaves out paths and the compiler, so that a cache can be copied to a host without one."""
    facts = [
        torch.__version__,
        torch.version.git_version,
        [library.stat().st_size for library in _torch_libraries(torch)],
        platform.machine(),
        _flags(torch),
        _SOURCE,
    ]
    digest = hashlib.sha256(repr(facts).encode())
    for header in sorted((_PACKAGE / "include").rglob("*.h*")):
        digest.update(header.read_bytes())
    return digest.hexdigest()[:20]


def _torch_headers(torch: ModuleType) -> Path:
    """A wheel has them in its package, and conda in the environment."""
    folders = [Path(torch.__path__[0], "include"), Path(sys.base_prefix, "include")]
    folder = next((each for each in folders if (each / "ATen/record_function.h").exists()), None)
    if folder is None:
        raise _error(f"needs PyTorch's C++ headers, which are not in {folders[0]} or {folders[1]}")

    places = ["torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"]
    text = "".join((folder / each).read_text() for each in places if (folder / each).exists())
    found = ".".join(re.findall(r"define TORCH_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", text)[:3])
    if not found or not re.match(rf"{re.escape(found)}(?!\d)", torch.__version__):
        raise _error(
            f"needs the headers of PyTorch {torch.__version__}, but those in {folder} are of "
            f"{found or 'an unknown version'}; install PyTorch again"
        )
    return folder


def _compiler() -> list[str]:
    chosen = shlex.split(os.environ.get("CXX", ""))
    for command in [chosen] if chosen else [["c++"], ["g++"], ["clang++"]]:
        if shutil.which(command[0]):
            return command
    missing = f"CXX names '{chosen[0]}', which was not found" if chosen else "none is on PATH"
    raise _error(f"is compiled once, by a C++20 compiler, but {missing}; install g++ or set CXX")


def _command(torch: ModuleType) -> list[str]:
    # The process has loaded all three libraries, so the result finds them by name alone.
    libraries = [*_torch_libraries(torch), min(_PACKAGE.glob("lib*/**/librecfn.so*"))]
    return [
        *_compiler(),
        *_flags(torch),
        *("-I", str(_PACKAGE / "include"), "-I", str(_torch_headers(torch))),
        *("-x", "c++", "-", "-x", "none", *map(str, libraries)),
    ]


@contextmanager
def _turn_to_compile(library: Path) -> Iterator[None]:
    """The ranks of a job start together. Where files cannot be locked, each of them compiles."""
    with library.with_suffix(".lock").open("a") as lock:
        with suppress(OSError):
            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def _compile(command: list[str], library: Path, version: str) -> None:
    print(f"recfn: compiling torch_ops for PyTorch {version}, once", file=sys.stderr, flush=True)
    environment = {k: v for k, v in os.environ.items() if k not in ("RECFN", "LD_PRELOAD")}
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        output = Path(folder, library.name)
        done = subprocess.run(
            [*command, "-o", str(output)],
            input=_SOURCE,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode != 0 or not output.exists():
            log = library.with_suffix(".log")
            log.write_text(f"{shlex.join(command)}\n{done.stdout}{done.stderr}", encoding="utf-8")
            lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
            cause = next((line for line in lines if "error" in line), lines[-1])
            raise _error(f"did not compile against PyTorch {version}: {cause} (see {log})")
        # Whoever finds the file must find all of it, even after a power cut.
        with output.open("rb") as file:
            os.fsync(file.fileno())
        output.replace(library)
