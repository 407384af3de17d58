"""A script's timers take turns for recfn compare. Here the test takes the command's part."""

import json
import os
import socket

import pytest

import recfn


@pytest.fixture
def command(monkeypatch):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        monkeypatch.setenv("RECFN_COMPARE_SOCKET", str(theirs.fileno()))
        ours.sendall(b"50000 sort/small\0")
        ours.shutdown(socket.SHUT_WR)
        yield ours


def test_without_the_command_nothing_runs():
    assert "RECFN_COMPARE_SOCKET" not in os.environ
    assert recfn.serve_timers([recfn.Timer(lambda: 1 / 0)]) is False


def test_only_the_timer_that_is_asked_for_takes_a_turn(command):
    now = 0

    def step():
        nonlocal now
        now += 2000

    timers = [
        recfn.Timer(lambda: 1 / 0, label="other"),
        recfn.Timer(step, clock=lambda: now, label="sort", sub_label="small"),
    ]
    assert recfn.serve_timers(timers) is True
    greeting, answer, _ = command.recv(10_000).split(b"\0")
    listed = json.loads(greeting.removeprefix(b"timers 1\n"))["benchmarks"]
    assert [each["run_name"] for each in listed] == ["other", "sort/small"]
    [reading] = json.loads(answer)["benchmarks"]
    assert reading["real_time"] == pytest.approx(2e-6)


def test_an_exception_reaches_the_script(command):
    with pytest.raises(ZeroDivisionError):
        recfn.serve_timers([recfn.Timer(lambda: 1 / 0, label="sort", sub_label="small")])
