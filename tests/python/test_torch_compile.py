"""Marks in code that torch.compile traces. Each test is a process, as PyTorch is slow to import."""

import textwrap

MODELS = """
    import contextlib, functools
    from torch import nn

    @recfn.record_function
    def activate(x, scale=2):
        return x.sin() * scale

    def doubled(function):
        return functools.wraps(function)(lambda *args: function(*args) * 2)

    @recfn.record_function
    def pieces(x):
        yield x.sin()

    @recfn.record_function
    @contextlib.contextmanager
    def managed():
        yield

    KEPT = recfn.record_function("kept")

    class Block(nn.Module):
        def forward(self, x):
            with recfn.record_function("block", {"x": x}, category="nn") as scope:
                recfn.instant("reached")
                recfn.counter("rows", 2)
                scope.output("active", recfn.is_active())
                return x.sin()

    class Decorated(nn.Module):
        @recfn.record_function("decorated", {"weights": torch.ones(2)})
        def forward(self, x, shift=torch.ones(2), *, power=2):
            x = (x + shift) ** power
            return self.step(x) + self.static(x) + self.of_class(x) + self.size

        @recfn.record_function
        @doubled
        def step(self, x):
            return activate(x, scale=3)

        @recfn.record_function
        @staticmethod
        def static(x, *, scale=2):
            return x.cos() * scale

        @recfn.record_function
        @classmethod
        def of_class(cls, x, *, scale=2):
            return x.tan() * scale

        @recfn.record_function
        @property
        def size(self):
            return 4

    class Derived(Decorated):
        @recfn.record_function
        def forward(self, x, *, scale=2):
            return super().forward(x * scale) + Decorated.step(self, x)

    class Kept(nn.Module):
        def __init__(self):
            super().__init__()
            self.scope = recfn.record_function("attribute")

        def forward(self, x):
            with self.scope, KEPT as scope, managed():
                scope.output("rows", 2)
                self.scope.output("rows", 2)
                return sum(pieces(x))

    wrapped = doubled(activate)
    twice = recfn.record_function(activate)
    builtin = recfn.record_function("builtin")(torch.relu)
    bound = Decorated().forward
    CASES = {
        "with": Block(),
        "kept": Kept(),
        "method": Decorated(),
        "derived": Derived(),
        "nested": nn.Sequential(Block(), Decorated(), Derived(), Kept()),
        "function": activate,
        "bound": Decorated().step,
        "called": lambda x: activate(x) + wrapped(x) + twice(x) + builtin(x) + bound(x),
        "inner": lambda x: recfn.record_function("inner")(torch.sin)(x),
    }
"""


def program(imports, rest):
    return "\n".join(map(textwrap.dedent, (imports, MODELS, rest)))


def test_every_form_of_mark_compiles_whole_and_recfn_says_that_they_are_left_out(run, needs_torch):
    imports = """
        import sys, recfn
        assert "torch" not in sys.modules
        import torch
    """
    rest = """
        messages = []
        recfn.set_error_handler(messages.append)
        x = torch.ones(2)
        for name, model in CASES.items():
            print(name)
            torch.compiler.reset()
            graphs = []
            backend = lambda graph, inputs: graphs.append(graph) or graph
            compiled = torch.compile(model, backend=backend, fullgraph=True)
            assert torch.equal(compiled(x), model(x))
            with recfn.profile() as prof, recfn.record_function("outside"):
                compiled(x)
            assert (len(graphs), prof.events()[0].name) == (1, "outside")
        [message] = messages
        assert "torch.compile" in message
        assert type(torch._dynamo.__loader__) is type(torch.__loader__)
        with recfn.profile() as prof:
            Block()(x)
        assert [event.name for event in prof.events()] == ["block"]
    """
    run(program(imports, rest))


def test_the_compiler_may_be_imported_first_and_may_break_its_graph_in_a_scope(run, needs_torch):
    rest = """
        x = torch.ones(2)
        model = CASES["nested"]
        assert torch.equal(torch.compile(model, backend="eager", fullgraph=True)(x), model(x))

        @recfn.record_function
        def broken(x):
            with recfn.record_function("block") as scope, KEPT:
                y = x.sin()
                torch._dynamo.graph_break()
                scope.output("rows", 2)
                return y.cos()

        with recfn.profile() as prof:
            result = torch.compile(lambda x: broken(x) + 1, backend="eager")(x)
        assert torch.equal(result, x.sin().cos() + 1)
        assert not any(event.unfinished for event in prof.events())
    """
    run(program("import torch._dynamo, recfn", rest))
