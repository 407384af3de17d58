"""What the tests of the Python package share. scripts/python.sh builds it and runs them."""

import importlib.util
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import perfetto_engine
import pytest

import recfn


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "needs_torch" in item.fixturenames:
            item.add_marker("torch")


@pytest.fixture(autouse=True)
def nothing_is_left_observing():
    yield
    assert not recfn.is_active()


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


class Log:
    """An observer's record of starts and ends, as "+name" and "-name"."""

    def __init__(self):
        self.lines = []
        self.calls = []

    def observer(self, **options):
        return recfn.Observer(self.start, self.end, **options)

    def start(self, call):
        self.lines.append("+" + call.name)
        self.calls.append(call)

    def end(self, call, state):
        self.lines.append("-" + call.name)

    def parents(self):
        names = {call.id: call.name for call in self.calls}
        return {call.name: names.get(call.parent_id) for call in self.calls}

    def kinds(self):
        return {call.name: call.kind for call in self.calls}

    def __str__(self):
        return " ".join(self.lines)


@pytest.fixture
def new_log():
    return Log


@pytest.fixture
def log():
    log = Log()
    observer = log.observer(needs_ids=True, needs_inputs=True)
    with recfn.add_global_observer(observer):
        yield log


@pytest.fixture
def errors():
    messages = []
    recfn.set_error_handler(messages.append)
    yield messages
    recfn.set_error_handler(None)


@pytest.fixture
def run(tmp_path):
    """Runs Python code, or a script, in a process of its own and checks how it ends."""

    def run(code, *arguments, exits=0, **environment):
        source = [code] if isinstance(code, Path) else ["-c", textwrap.dedent(code)]
        done = subprocess.run(
            [sys.executable, *source, *arguments],
            cwd=tmp_path,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == exits, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def needs_torch():
    if importlib.util.find_spec("torch") is None:
        perfetto_engine.skip("PyTorch is missing; `scripts/python.sh setup --torch` installs it")
