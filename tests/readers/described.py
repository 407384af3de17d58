"""Traces described in Python, which save_described turns into files.

The classes mirror recfn::Trace, field for field as far as they go.
"""

import dataclasses
import os
import random
import subprocess
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

NONE = 0xFFFFFFFF

# Every byte, then UTF-8 that is cut short, overlong, a surrogate and too large, then each format's
# own special text.
AWKWARD = [
    bytes(range(1, 256)),
    b"nul \0 inside",
    b"cut \xe2\x82",
    b"\xf0\x9f\x98 cut",
    b"\xc0\xaf \xe0\x80\xaf \xed\xa0\x80 \xf4\x90\x80\x80",
    "caf\u00e9 \u65e5\u672c \U0001f600 \u2028".encode(),
    b'quote " backslash \\ newline \n tab \t end \\',
    b"</script><script>window.attacked=1</script><!--<script>",
    b'<img src=x onerror="window.attacked=1">&amp;',
    b"{{script}} {{data}} ${x} %s {}",
    b"=1+1;a,b",
    b"__proto__",
]


def repaired(text):
    return text.decode(errors="replace") if isinstance(text, bytes) else text


@dataclass
class Site:
    name: str | bytes
    category: str | bytes = ""
    file: str | bytes = ""
    function: str | bytes = ""
    line: int = 0


@dataclass
class Arguments:
    inputs: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)


@dataclass
class Scope:
    begin: int
    duration: int
    site: int
    parent: int = NONE
    depth: int = 0
    arguments: int = NONE
    weight: float = 1
    unfinished: bool = False


@dataclass
class Thread:
    id: int
    name: str | bytes
    scopes: list = field(default_factory=list)


@dataclass
class Trace:
    process_id: int = 4242
    process_name: str | bytes = "app"
    reason: str | bytes = ""
    origin: int = 987_654_321_000_000
    parents_hidden: bool = False
    dropped: int = 0
    duration: int = 0
    sites: list = field(default_factory=list)
    arguments: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    async_scopes: list = field(default_factory=list)  # begin, duration, site, 2 threads, arguments
    flows: list = field(default_factory=list)  # from thread and scope, to thread and scope
    instants: list = field(default_factory=list)  # time, site, thread, arguments
    counters: list = field(default_factory=list)  # time, site, thread, value

    def add(self, name, begin, end, parent=NONE, **more):
        """Adds a scope to the last thread, and returns its index."""
        if not self.threads:
            self.threads.append(Thread(100, "main"))
        scopes = self.threads[-1].scopes
        depth = 0 if parent == NONE else scopes[parent].depth + 1
        scopes.append(Scope(begin, end - begin, len(self.sites), parent, depth, **more))
        self.sites.append(Site(name))
        return len(scopes) - 1


def _type_letter(value):
    if type(value) is int:
        return "u" if value >= 2**63 else "i"
    return {bool: "b", float: "d", str: "s", bytes: "s", list: "l"}[type(value)]


def _words(value):
    if isinstance(value, str):
        value = value.encode()
    if isinstance(value, bytes | list | dict):
        yield str(len(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (*_words(key), _type_letter(item), *_words(item))
    elif isinstance(value, bytes | list | tuple):
        for item in value:
            yield from _words(item)
    elif dataclasses.is_dataclass(value):
        yield from _words(tuple(vars(value).values()))
    else:
        yield repr(int(value) if isinstance(value, bool) else value)


class SavingTest(unittest.TestCase):
    def save(self, trace, *names):
        """Returns the paths of the files, which last until the test ends."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        paths = [Path(folder.name, name) for name in names]
        description = " ".join(_words(trace)).encode()
        subprocess.run([os.environ["RECFN_SAVE_DESCRIBED"], *paths], input=description, check=True)
        return paths


def awkward_trace():
    """Has one of AWKWARD in every string that a trace holds."""
    trace = Trace(process_name=AWKWARD[0], reason=b" ".join(AWKWARD))
    for i, text in enumerate(AWKWARD):
        trace.sites.append(Site(text, text, text, text, 1))
        trace.arguments.append(Arguments({"value": text}, {text: i}))
        trace.threads.append(Thread(100 + i, text, [Scope(1000 * i, 500, i, arguments=i)]))
        trace.async_scopes.append((1000 * i + 600, 100, i, i, i, i))
        trace.instants.append((1000 * i + 800, i, i, i))
        trace.counters.append((1000 * i, i, i, 1.0))
    return trace


def _random_arguments(rng, trace):
    if rng.random() < 0.7:
        return NONE
    values = {
        "flag": rng.random() < 0.5,
        "count": rng.randint(-(2**40), 2**40),
        "share": rng.random(),
        "path": f'/tmp/"{rng.random()}"\u00e9' * rng.choice([1, 20]),
        "shape": [rng.randint(-1, 4096) for _ in range(rng.randint(1, 4))],
    }
    inputs = {key: values[key] for key in rng.sample(sorted(values), rng.randint(0, 5))}
    trace.arguments.append(Arguments(inputs, {"bytes": rng.randint(0, 999)}))
    return len(trace.arguments) - 1


def random_trace(seed, tick, scopes_per_thread=300):
    """A run on four threads, timed by a clock that moves in steps of `tick` ns.

    A tick of 1 gives no two events the same time; any other gives mostly ties. Some guards end
    before the scopes inside them.
    """
    rng = random.Random(seed)
    trace = Trace()
    trace.sites = [Site(f"scope {i}", ["", "db"][i % 2], f"f{i}.cpp", "f", i) for i in range(12)]
    trace.sites += [Site("async a"), Site("async b", "net"), Site("instant"), Site("counter")]
    trace.threads = [Thread(5000 + i, f"worker {i}") for i in range(4)]
    stacks = [[] for _ in trace.threads]
    begun = []
    now = 0
    while len(begun) < 4 * scopes_per_thread or any(stacks):
        now += rng.randint(20, 5000) if tick == 1 else tick * (rng.random() < 0.05)
        t = rng.randrange(4)
        scopes, stack = trace.threads[t].scopes, stacks[t]
        action = rng.random()
        if action < 0.03:
            duration = tick * rng.randint(0, 40) if tick > 1 else rng.randint(1, 200_000)
            site, end_thread = rng.choice([12, 13]), rng.randrange(4)
            arguments = _random_arguments(rng, trace)
            trace.async_scopes.append((now, duration, site, t, end_thread, arguments))
        elif action < 0.06:
            trace.instants.append((now, 14, t, _random_arguments(rng, trace)))
        elif action < 0.08:
            trace.counters.append((now, 15, t, rng.randint(-400, 400) / 4))
        elif action < 0.5 and len(begun) < 4 * scopes_per_thread:
            if begun and not stack:
                trace.flows.append((*rng.choice(begun[-10:]), t, len(scopes)))
            parent = stack[-1] if stack else NONE
            depth = scopes[parent].depth + 1 if stack else 0
            stack.append(len(scopes))
            begun.append((t, len(scopes)))
            arguments = _random_arguments(rng, trace)
            scopes.append(Scope(now, 0, rng.randrange(12), parent, depth, arguments))
        elif stack:
            scope = scopes[stack.pop(rng.randrange(len(stack)) if rng.random() < 0.1 else -1)]
            scope.duration = now - scope.begin
    return trace
