"""Loads saved traces into Perfetto's own engine, for any test that writes one.

Needs only the standard library. Put this folder on PYTHONPATH, then:

    import perfetto_engine

    perfetto_engine.require()
    slices = perfetto_engine.slices("run.json")
    [rows] = perfetto_engine.query("run.json", "select count(*) from flow")

Starting the engine takes a moment, so ask for everything in one call.
"""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
TOOLS = Path(os.environ.get("RECFN_TOOLS") or HERE.parents[1] / "build" / "tools")
ENGINE = TOOLS / "perfetto"

_PROBLEMS = "select name, value from stats where value > 0 and severity in ('error', 'data_loss')"
_SLICES = """
    select slice.name, ts, dur, depth, thread.tid, thread.name
    from slice
    left join thread_track on slice.track_id = thread_track.id
    left join thread using (utid)
    order by ts, depth"""


class Slice(NamedTuple):
    """A scope or an instant. Times are nanoseconds; an async scope has no thread."""

    name: str
    ts: int
    dur: int
    depth: int
    tid: int | None
    thread: str | None


def skip(reason: str) -> None:
    """Skips the running unittest or pytest test, or fails it if RECFN_NO_SKIP=1."""
    if os.environ.get("RECFN_NO_SKIP") == "1":
        raise AssertionError(f"{reason}, and RECFN_NO_SKIP=1 allows no skip")
    raise unittest.SkipTest(reason)


def require() -> None:
    """Skips as `skip` does, unless the engine can run."""
    if not shutil.which("node"):
        skip("Node.js is not on PATH")
    if not (ENGINE / "trace_processor.wasm").exists():
        skip(f"Perfetto's engine is not in {ENGINE}; scripts/readers.sh installs it")


def query(trace: str | Path, *statements: str) -> list[list[list[Any]]]:
    """Returns each statement's rows. Fails if the engine found any fault in the file."""
    require()
    # The engine prints all rows in one stream, so a row of our own marks each statement's end.
    marker = "recfn: end of rows"
    command = ["node", str(HERE / "perfetto-query"), str(ENGINE), str(trace)]
    for statement in (_PROBLEMS, *statements):
        command += [statement, f"select '{marker}'"]
    done = subprocess.run(command, capture_output=True, timeout=240, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{trace}: {done.stderr.decode(errors='replace')}")

    results: list[list[list[Any]]] = [[]]
    for line in done.stdout.splitlines():
        row = json.loads(line)
        if row == [marker]:
            results.append([])
        else:
            results[-1].append(row)
    problems, *answers, _ = results
    if problems:
        raise AssertionError(f"Perfetto reports faults in {trace}: {problems}")
    return answers


def slices(trace: str | Path) -> list[Slice]:
    """Returns every slice, in order of time."""
    [rows] = query(trace, _SLICES)
    return [Slice(*row) for row in rows]
