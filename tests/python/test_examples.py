"""The examples run, and the example extension shares one timeline with Python."""

import os
import re
import subprocess
import sys
from pathlib import Path

import perfetto_engine
import pytest

import recfn


@pytest.mark.parametrize(
    ("script", "prints"),
    [
        ("basic.py", r"(?m)^parse 2 \d+ \d+$"),
        ("concurrency.py", r"render +10 "),
        ("observer.py", r"s in query"),
        ("always_on.py", r"wrote \S*flight-\d+-1.json: .*request"),
        ("timing.py", r"heap is .*faster"),
        ("served.py", r"^encode\n +Median"),
    ],
)
def test_an_example_runs(run, root, script, prints):
    assert re.search(prints, run(root / "examples" / "python" / script).stdout)


@pytest.fixture(scope="module")
def extension_path(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("primes")
    source = root / "examples" / "python" / "extension"
    interpreter = f"-DPython_EXECUTABLE={sys.executable}"
    subprocess.run(["cmake", "-S", source, "-B", folder, interpreter], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return os.pathsep.join([str(folder), str(Path(recfn.__file__).parents[1])])


def test_perfetto_shows_cpp_scopes_under_python_ones(run, root, extension_path, tmp_path):
    script = root / "examples" / "python" / "extension" / "one_timeline.py"
    assert run(script, PYTHONPATH=extension_path).stdout.startswith("9592\n")
    slices = perfetto_engine.slices(tmp_path / "one_timeline.json")
    assert {(each.thread, each.depth, each.name) for each in slices} == {
        ("MainThread", 0, "request"),
        ("MainThread", 1, "count_primes"),
        ("MainThread", 2, "count_range"),
        ("primes helper", 0, "count_range"),
    }


def test_a_python_observer_sees_cpp_threads_whichever_is_imported_first(run, extension_path):
    program = """
        import primes, recfn

        calls = []
        observer = recfn.Observer(calls.append, needs_ids=True, needs_inputs=True)
        with recfn.add_thread_observer(observer), recfn.record_function("request"):
            primes.count_below(10)
        request, whole, *halves = calls
        assert whole.parent_id == request.id and whole.file.endswith("primes.cpp")
        assert sorted(half.inputs["from"] for half in halves) == [0, 5]
        assert [half.parent_id for half in halves] == [whole.id] * 2
        assert len({half.thread_id for half in halves}) == 2
    """
    run(program, PYTHONPATH=extension_path)


@pytest.mark.parametrize("imports", ["recfn, torch", "torch, recfn"])
def test_torch_and_recfn_import_in_either_order(run, needs_torch, imports):
    run(f"""
        import {imports}

        with recfn.profile() as prof, recfn.record_function("mm", {{"x": torch.ones(2, 3)}}):
            assert (torch.ones(2, 2) @ torch.ones(2, 2)).sum() == 8
        assert prof.events()[0].inputs == {{"x": [2, 3]}}
    """)


def test_the_environments_own_libstdcxx_is_the_one_that_is_loaded(run):
    own = Path(sys.base_prefix, "lib", "libstdc++.so.6")
    if not own.exists():
        perfetto_engine.skip("this Python is not from a conda environment")
    assert str(own.resolve()) in run("import recfn; print(open('/proc/self/maps').read())").stdout
