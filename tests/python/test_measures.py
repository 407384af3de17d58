"""CPU time and allocations."""

import os
import pickle
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

import recfn

ALLOCATING = """
import ctypes, pickle, recfn
libc = ctypes.CDLL(None)
malloc = libc.malloc
size = ctypes.c_size_t(8_000_000)
with recfn.Statistics(allocations=True) as statistics, recfn.record_function("big"):
    malloc(size)
print(statistics.snapshot().find("big").allocated_bytes // 1_000_000)
def inner():
    with recfn.record_function("a new name", {"shape": (2, 3)}):
        recfn.start("another")
        recfn.stop()
with recfn.profile(allocations=True) as profile, recfn.record_function("quiet"):
    inner()
print(profile.key_averages().find("quiet").allocations)
measurement = pickle.loads(pickle.dumps(recfn.Timer(lambda: bytes(100_000)).timeit(100)))
print(round(measurement.allocations), int(measurement.allocated_bytes // 1000))
"""


def test_a_sleep_is_not_cpu_time() -> None:
    with recfn.Statistics(cpu=True) as statistics, recfn.profile(cpu=True) as profile:
        with recfn.record_function("sleep"):
            time.sleep(0.05)
        with recfn.record_function("spin"):
            end = time.thread_time() + 0.02
            while time.thread_time() < end:
                pass
    [event, _] = pickle.loads(pickle.dumps(profile.trace)).events()
    assert event.cpu_ns + event.blocked_ns + (event.preempted_ns or 0) == event.duration_ns
    for summary in (statistics.snapshot(), pickle.loads(pickle.dumps(profile.key_averages()))):
        row = summary.find("sleep")
        assert row.self_cpu_ns == row.cpu_ns < row.blocked_ns
        assert row.allocations is None
        assert {node.key: node.blocked_ns for node in summary.tree}["sleep"] == row.blocked_ns
        assert summary.table("self_cpu_ns").splitlines()[2].startswith("spin")


def test_allocations_without_the_hook_say_what_to_do() -> None:
    with pytest.raises(ValueError, match="recfn run --allocations"):
        recfn.FlightRecorder(allocations=True)
    assert recfn.Timer(lambda: None).timeit(1).allocations is None


@pytest.mark.unsanitized
def test_the_packages_hook_counts_allocations() -> None:
    [hook] = Path(recfn.__file__).parent.glob("lib*/librecfn-allocations.so.2")
    environment = os.environ | {"LD_PRELOAD": str(hook)}
    out = subprocess.check_output([sys.executable, "-c", ALLOCATING], env=environment, text=True)
    objects_bypass_malloc = sysconfig.get_config_var("Py_GIL_DISABLED")
    assert out.split() == ["8", "0", *(["0", "0"] if objects_bypass_malloc else ["1", "100"])]
