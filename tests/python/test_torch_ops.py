"""PyTorch's operators. Three ranks at once compile the native part for all of these tests."""

import ctypes
import importlib.util
import os
import subprocess
import sys
import textwrap
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import perfetto_engine
import pytest

import recfn
from recfn import _torch_library

PACKAGE = Path(recfn.__file__).parent

RANK = """
import recfn
with recfn.profile(torch_ops=True) as prof:
    import torch
    torch.ones(1)
assert prof.events()[0].name == "aten::ones"
"""


def write_compiler(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    if importlib.util.find_spec("torch") is None:
        perfetto_engine.skip("PyTorch is missing; `scripts/python.sh setup --torch` installs it")
    folder = tmp_path_factory.mktemp("torch ops")
    body = f'echo run >> "{folder}/runs"; exec {os.environ.get("CXX", "c++")} "$@"'
    compiler = write_compiler(folder / "compiler", body)
    environment = os.environ | {"RECFN_CACHE": str(folder / "cache"), "CXX": f"'{compiler}'"}
    ranks = [subprocess.Popen([sys.executable, "-c", RANK], env=environment) for _ in range(3)]
    assert [rank.wait() for rank in ranks] == [0, 0, 0]
    return folder


@pytest.fixture
def torch(needs_torch, compiled, monkeypatch):
    """With the cache filled, and no compiler that could fill it again."""
    monkeypatch.setenv("RECFN_CACHE", str(compiled / "cache"))
    monkeypatch.setenv("CXX", "no-such-compiler")
    return importlib.import_module("torch")


@pytest.fixture
def step(torch):
    nn = torch.nn
    model = nn.Sequential(
        nn.Conv1d(4, 4, 3, padding=1),
        nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
        nn.Flatten(),
        nn.Linear(32, 3),
    )
    optimizer = torch.optim.Adam(model.parameters())
    batch, labels = torch.randn(2, 4, 8), torch.tensor([0, 2])

    def step():
        optimizer.zero_grad()
        with recfn.record_function("forward"):
            loss = nn.functional.cross_entropy(model(batch), labels)
        with recfn.record_function("backward"):
            loss.backward()
        optimizer.step()

    step()
    return step


@pytest.fixture
def libtorch(torch):
    return ctypes.CDLL(_torch_library._torch_libraries(torch)[0])


@pytest.fixture
def has_callback(libtorch):
    ask = libtorch._ZN2at18hasGlobalCallbacksEv
    ask.restype = ctypes.c_bool
    return ask


@pytest.fixture
def share_handed_over(libtorch):
    """Has PyTorch draw the callbacks for 10,000 operators, with at::getStepCallbacks()."""
    draw = libtorch._ZN2at16getStepCallbacksENS_11RecordScopeE

    def callbacks_drawn():
        result = (ctypes.c_uint32 * 256)()
        draw(result, 0)
        return result[2]  # The result starts with a c10::SmallVector: a pointer, then its size.

    return lambda: sum(callbacks_drawn() for _ in range(10_000)) / 10_000


def operators_in(summary):
    return Counter({row.key: row.count for row in summary if row.category == "torch"})


def ancestors(events, event):
    while event.parent is not None:
        event = events[event.parent]
        yield event.name


def test_ranks_that_start_together_compile_once(torch, compiled):
    assert (compiled / "runs").read_text() == "run\n"
    assert sorted(path.suffix for path in (compiled / "cache").iterdir()) == [".lock", ".so"]


@pytest.mark.filterwarnings("ignore:.*Profiler clears events")
def test_operators_counts_and_shapes_are_those_of_torch_profiler(torch, step):
    with recfn.profile(torch_ops=True) as alone:
        step()
    with (
        recfn.profile(torch_ops=True) as beside,
        torch.profiler.profile(record_shapes=True) as theirs,
        recfn.Statistics(torch_ops=True) as statistics,
    ):
        step()
    events = theirs.profiler.kineto_results.events()
    expected = Counter(event.name() for event in events)
    assert len(expected) > 60
    assert operators_in(alone.key_averages()) == expected
    assert operators_in(beside.key_averages()) == expected
    assert operators_in(statistics.snapshot()) == expected
    assert {row.key for row in theirs.key_averages()} == set(expected)

    def shapes(pairs):
        return tuple((str(key), tuple(shape)) for key, shape in pairs if shape)

    assert Counter(
        (event.name, shapes(pair for pair in event.inputs.items() if "." not in pair[0]))
        for event in alone.events()
        if event.category == "torch"
    ) == Counter((event.name(), shapes(enumerate(event.shapes()))) for event in events)


def test_operators_nest_in_the_users_scopes_on_both_passes(torch, step):
    with recfn.profile(torch_ops=True) as prof:
        step()
    events = prof.events()
    chains = {(event.name, *ancestors(events, event)) for event in events}
    assert ("aten::addmm", "aten::linear", "forward") in chains
    node = "autograd::engine::evaluate_function: AddmmBackward0"
    assert ("aten::mm", "AddmmBackward0", node, "backward") in chains
    assert ("aten::sqrt", "Optimizer.step#Adam.step") in chains


def test_the_users_scopes_nest_in_operators(torch):
    class Double(torch.autograd.Function):
        forward = staticmethod(lambda context, x: x * 2)
        backward = staticmethod(recfn.record_function("mine")(lambda context, g: g * 2))

    with recfn.profile(torch_ops=True) as prof:
        Double.apply(torch.ones((), requires_grad=True)).backward()
    events = prof.events()
    chains = {(event.name, *ancestors(events, event))[:3] for event in events}
    assert ("aten::mul", "mine", "DoubleBackward") in chains


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_lists_scalars_and_tensors_without_plain_sizes(torch, capfd):
    small, large, single = torch.ones(1, 2), torch.ones(3, 2), torch.ones(())
    nested = torch.nested.nested_tensor([small, large])
    with recfn.profile(torch_ops=True) as prof:
        torch.cat([small, large])
        torch.stack([small] * 20)
        torch.neg(single)
        torch.relu(nested)
        with pytest.raises(RuntimeError):
            torch.mm(small, large)
    outer = {event.name: event for event in prof.events() if event.parent is None}
    assert outer["aten::cat"].inputs == {"0.0": [1, 2], "0.1": [3, 2]}
    assert outer["aten::stack"].inputs == {f"0.{i}": [1, 2] for i in range(16)}
    assert outer["aten::neg"].inputs == {"0": []}
    assert outer["aten::relu"].inputs == {}
    assert [name for name, event in outer.items() if event.exception] == ["aten::mm"]
    assert "RecordFunction" not in capfd.readouterr().err


def test_each_operator_is_a_site_that_filters_can_name(torch, step):
    with recfn.Statistics(torch_ops=True, names="aten::*mm", max_dynamic_names=0) as statistics:
        step()
    assert {row.key for row in statistics.snapshot()} >= {"aten::mm", "aten::addmm"}
    assert all(row.key.endswith("mm") for row in statistics.snapshot())


def test_made_up_names_of_pytorchs_own_scopes_are_bounded(torch):
    with recfn.Statistics(torch_ops=True, max_dynamic_names=5) as statistics:
        for number in range(20):
            with torch.profiler.record_function(f"step {number}"):
                pass
    assert sorted((row.overflow, row.count) for row in statistics.snapshot()) == [
        *[(False, 1)] * 5,
        (True, 15),
    ]


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_pytorchs_worker_threads_are_recorded(torch):
    def work(x):
        return torch.mm(x, x)

    @torch.jit.script
    def on_a_worker(x):
        return torch.jit.wait(torch.jit.fork(work, x))

    x = torch.ones(2, 2)
    with recfn.profile(torch_ops=True) as prof:
        on_a_worker(x)
    [mm] = [event for event in prof.events() if event.name == "aten::mm"]
    assert mm.thread_id != threading.get_native_id()
    assert mm.inputs == {"0": [2, 2], "1": [2, 2]}


def test_a_collective_that_ends_on_another_thread_is_an_async_scope(torch, run):
    program = """
        import recfn, torch, torch.distributed as dist

        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        with recfn.profile(torch_ops=True) as prof:
            dist.all_reduce(torch.ones(3))
            dist.destroy_process_group()
        [event] = [event for event in prof.events() if event.name == "gloo:all_reduce"]
        assert (event.is_async, event.unfinished, event.inputs) == (True, False, {"0": [3]}), event
        assert recfn.diagnostics().misplaced_ends == 0
    """
    run(program, GLOO_SOCKET_IFNAME="lo")


def test_pytorch_has_a_callback_only_while_an_observer_wants_operators(torch, has_callback):
    with recfn.Statistics() as uninterested:
        assert not has_callback()
        with recfn.profile(torch_ops=True):
            with recfn.FlightRecorder(torch_ops=True) as recorder:
                torch.ones(1)
                assert recorder.snapshot().events()[0].name == "aten::ones"
            assert has_callback()
            recfn.set_enabled(False)
            assert not has_callback()
            recfn.set_enabled(True)
            assert has_callback()
        assert not has_callback()
    assert len(uninterested.snapshot()) == 0

    dropped = recfn.Statistics(torch_ops=True)
    assert has_callback()
    del dropped
    assert not has_callback()


def test_pytorch_skips_what_sampling_leaves_out_and_the_weights_add_up(torch, share_handed_over):
    x = torch.ones(1)

    def run_operators():
        for _ in range(20_000):
            x.neg_()

    with recfn.Statistics(torch_ops=True, sampling=0.1) as alone:
        share = share_handed_over()
        run_operators()
    with (
        recfn.Statistics(torch_ops=True, sampling=0.1) as rare,
        recfn.Statistics(torch_ops=True) as full,
    ):
        run_operators()

    # PyTorch's draws have no seed, so the margins are over seven standard deviations.
    assert share == pytest.approx(0.1, rel=0.25)
    assert operators_in(full.snapshot()) == {"aten::neg_": 20_000}
    for statistics in (alone, rare):
        [row] = statistics.snapshot()
        assert row.estimated and row.count == 10 * row.samples
        assert row.count == pytest.approx(20_000, rel=0.16)


def test_a_budget_thins_operators_and_keeps_the_users_scopes_whole(torch, share_handed_over):
    x = torch.ones(1)
    with recfn.Statistics(torch_ops=True, overhead_budget=0.01) as statistics:
        calls = 0
        while calls < 1_000_000 or share_handed_over() > 0.5:
            with recfn.record_function("step"):
                for _ in range(20_000):
                    x.neg_()
            calls += 20_000
            assert calls < 20_000_000
    rows = {row.key: row for row in statistics.snapshot()}
    assert rows["aten::neg_"].estimated and rows["aten::neg_"].samples < calls
    assert rows["aten::neg_"].count == pytest.approx(calls, rel=0.25)
    assert (rows["step"].count, rows["step"].estimated) == (calls // 20_000, False)


def test_observers_come_and_go_while_other_threads_run_operators(torch, errors):
    done = threading.Event()

    def work():
        x = torch.ones(16, 16)
        while not done.is_set():
            torch.mm(x, x)

    threads = [threading.Thread(target=work) for _ in range(2)]
    before = recfn.diagnostics()
    for thread in threads:
        thread.start()
    try:
        seen = 0
        while seen < 50:
            with recfn.Statistics(torch_ops=True, sampling=0.5), recfn.profile(torch_ops=True) as p:
                torch.ones(1)
            seen += any(event.name == "aten::mm" for event in p.events())
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert (errors, recfn.diagnostics()) == ([], before)


LOADER = """
import {imports}

class Data(torch.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return torch.eye(2).trace()

if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(
        Data(), num_workers=1, multiprocessing_context="{start}", persistent_workers={persistent}
    )
    for item in loader:
        item.cos()
"""


@pytest.mark.parametrize("persistent", [False, True], ids=["workers end", "workers get SIGTERM"])
@pytest.mark.parametrize(
    ("imports", "start"), [("recfn, torch", "fork"), ("torch, recfn", "spawn")]
)
def test_recfn_run_adds_up_a_job_and_its_data_loader_workers(
    torch, tmp_path, imports, start, persistent
):
    job = LOADER.format(imports=imports, start=start, persistent=persistent)
    (tmp_path / "job.py").write_text(job)
    options = ["--torch-ops", "--budget=50%", "--summary=job.json"]
    command = [PACKAGE / "bin/recfn", "run", *options, "--", sys.executable, "job.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "torch_ops" in done.stderr) == (0, False), done.stderr
    assert "DataLoader worker" not in done.stderr
    counts = operators_in(recfn.load(tmp_path / "job.json"))
    assert (counts["aten::trace"], counts["aten::cos"]) == (6, 6)


HOST = """
import select, sys, recfn, torch

print(flush=True)
while not recfn._core.wants_torch_ops():
    with recfn.record_function("step"):
        if select.select([sys.stdin], [], [], 0.001)[0] and sys.stdin.readline():
            recfn.connect_torch_ops()
            print(flush=True)
recfn.Statistics().stop()  # Returns only once PyTorch's callback is up to date.
torch.eye(2).trace()
"""


def test_a_command_attaches_to_a_job_that_has_connected(torch, tmp_path, monkeypatch):
    monkeypatch.setenv("RECFN", "allow_attach")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOST], **pipes) as host:
        flags = ["--wait=60s", "--torch-ops", f"--summary={tmp_path}/job.json"]
        command = [PACKAGE / "bin/recfn", "record", str(host.pid), *flags]
        try:
            host.stdout.readline()
            refused = subprocess.run(command, capture_output=True, text=True, timeout=120)
            assert refused.returncode == 2 and "connect_torch_ops()" in refused.stderr
            print(file=host.stdin, flush=True)
            host.stdout.readline()
            subprocess.run(command, check=True, timeout=120)
        finally:
            host.kill()
    assert operators_in(recfn.load(tmp_path / "job.json"))["aten::trace"] == 1


def test_the_example_runs(torch, run, root, tmp_path):
    printed = run(root / "examples/python/training.py").stdout
    assert "aten::" in printed and "0=[" in printed
    assert (tmp_path / "step.html").exists()


def test_a_libtorch_program_that_is_built_with_assertions(needs_torch, root, tmp_path):
    import torch

    libraries = [*_torch_library._torch_libraries(torch), *PACKAGE.glob("lib*/**/librecfn.so")]
    flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", "-Wl,--allow-shlib-undefined"]
    flags += [f"-I{recfn.get_include()}", f"-isystem{_torch_library._torch_headers(torch)}"]
    flags += [f"-Wl,-rpath,{library.resolve().parent}" for library in libraries]
    source, program = root / "examples/torch/torch_ops.cpp", tmp_path / "program"
    subprocess.run(
        [*_torch_library._compiler(), *flags, source, *libraries, "-o", program], check=True
    )

    environment = os.environ | {"RECFN": f"torch_ops,summary={tmp_path}/summary.json"}
    done = subprocess.run([program], env=environment, capture_output=True, text=True, check=True)
    assert "0=[8, 16], 1=[16, 4]" in done.stdout and done.stderr == ""
    assert operators_in(recfn.load(tmp_path / "summary.json"))["aten::mm"] == 10


@pytest.fixture
def fake_torch(tmp_path, monkeypatch):
    """Enough of an installation for all that comes before the compiler's own work."""
    folder = tmp_path / "site/torch"
    files = {
        "__init__.py": textwrap.dedent("""
            from types import SimpleNamespace
            __version__ = "2.9.1+cpu"
            version = SimpleNamespace(git_version="abc")
            compiled_with_cxx11_abi = lambda: True
        """),
        "lib/libtorch_cpu.so": "",
        "lib/libc10.so": "",
        "include/ATen/record_function.h": "",
        "include/torch/headeronly/version.h": "".join(
            f"#define TORCH_VERSION_{part}\n" for part in ("MAJOR 2", "MINOR 9", "PATCH 1")
        ),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.setenv("RECFN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CXX", write_compiler(tmp_path / "cc", "echo 'a.h: error: bad' >&2; exit 1"))
    module = SimpleNamespace(__path__=[str(folder)])
    exec(files["__init__.py"], vars(module))
    return module


def test_a_failed_compilation_gives_its_first_error_and_is_not_cached(fake_torch, tmp_path):
    with pytest.raises(RuntimeError, match=r"PyTorch 2.9.1\+cpu: a.h: error: bad \(see .*log\)"):
        _torch_library.load(fake_torch)
    assert sorted(path.suffix for path in (tmp_path / "cache").iterdir()) == [".lock", ".log"]


def test_a_missing_compiler_is_named(fake_torch, monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler -O1")
    with pytest.raises(RuntimeError, match="CXX names 'no-such-compiler', which was not found"):
        _torch_library.load(fake_torch)
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="none is on PATH; install g"):
        _torch_library.load(fake_torch)


@pytest.mark.parametrize("version", ["2.8.0", "2.9.10"])
def test_headers_of_another_version_are_refused(fake_torch, version):
    fake_torch.__version__ = version
    with pytest.raises(RuntimeError, match=f"headers of PyTorch {version}, but .* are of 2.9.1"):
        _torch_library.load(fake_torch)


def test_a_library_that_does_not_load_is_named_and_another_pytorch_gets_its_own(
    fake_torch, monkeypatch, tmp_path
):
    junk = 'for last; do :; done; echo junk > "$last"'
    monkeypatch.setenv("CXX", write_compiler(tmp_path / "cc", junk))
    for count, version in enumerate(["2.9.1+cpu", "2.9.1+cu128"], start=1):
        fake_torch.__version__ = version
        with pytest.raises(RuntimeError, match=r"cannot be loaded with PyTorch .* delete .*\.so"):
            _torch_library.load(fake_torch)
        assert len(list((tmp_path / "cache").glob("*.so"))) == count


@pytest.mark.parametrize(("variable", "mode"), [("RECFN_CACHE", 0o755), ("XDG_CACHE_HOME", 0o700)])
def test_only_a_chosen_cache_is_for_other_users(fake_torch, monkeypatch, tmp_path, variable, mode):
    monkeypatch.delenv("RECFN_CACHE")
    monkeypatch.setenv(variable, str(tmp_path / "new"))
    umask = os.umask(0o022)
    try:
        with pytest.raises(RuntimeError, match="did not compile"):
            _torch_library.load(fake_torch)
    finally:
        os.umask(umask)
    assert _torch_library._cache().stat().st_mode & 0o777 == mode


def test_a_cache_that_cannot_be_read_says_what_to_do(fake_torch, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(_torch_library, "_is_readable", refuse)
    with pytest.raises(RuntimeError, match=r"cannot be read from .*denied.* set RECFN_CACHE"):
        _torch_library.load(fake_torch)


def test_a_cache_that_cannot_be_written_says_what_to_set(fake_torch, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(RuntimeError, match="set RECFN_CACHE"):
        _torch_library.load(fake_torch)


def test_under_the_variable_a_failure_is_reported_and_the_program_runs_on(
    fake_torch, run, tmp_path
):
    path = f"{tmp_path / 'site'}{os.pathsep}{PACKAGE.parent}"
    done = run("import recfn, torch; print('ran')", RECFN="summary,torch_ops", PYTHONPATH=path)
    assert done.stdout == "ran\n" and "recfn: the native part of torch_ops did not" in done.stderr


def test_without_pytorch(run, monkeypatch):
    done = run("import recfn, sys; assert 'torch' not in sys.modules", RECFN="summary,torch_ops")
    assert "torch_ops saw no PyTorch" in done.stderr
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="torch_ops needs PyTorch"):
        recfn.Statistics(torch_ops=True)
