"""recfn record on a Python process."""

import subprocess
import sys
import textwrap
from pathlib import Path

import recfn

HOST = """
    import sys, time, recfn

    @recfn.record_function("step")
    def step():
        with recfn.record_function("nap"):
            time.sleep(0.001)

    print("ready", flush=True)
    while not recfn.is_active():
        step()
    for _ in range(5):
        with recfn.record_function("last"):
            step()
    sys.exit(3)
"""


def test_records_a_process_until_it_exits(tmp_path, monkeypatch):
    command = Path(recfn.__file__).parents[2] / "bin" / "recfn"
    if Path("/proc/sys/kernel/yama").exists():
        monkeypatch.setenv("RECFN", "allow_attach")
    script = [sys.executable, "-c", textwrap.dedent(HOST)]
    with subprocess.Popen(script, stdout=subprocess.PIPE) as host:
        try:
            host.stdout.readline()
            flags = ["--wait=60s", "--budget=0", "--out", tmp_path / "t.pftrace"]
            subprocess.run([command, "record", str(host.pid), *flags], check=True, timeout=120)
            assert host.wait(timeout=120) == 3
        finally:
            host.kill()
    summary = recfn.load(tmp_path / "t.pftrace").key_averages()
    assert summary.find("last").count == 5
    assert summary.find("nap").count >= 5
