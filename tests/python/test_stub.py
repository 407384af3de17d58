"""The stub of the native module names what the module has, and nothing else; so does __all__."""

import ast
from pathlib import Path

import recfn
from recfn import _core


def declared(body):
    nodes = {getattr(node, "name", None) or getattr(node, "target", node): node for node in body}
    names = {getattr(key, "id", key): node for key, node in nodes.items()}
    return {k: v for k, v in names.items() if isinstance(k, str) and not k.startswith("_")}


def public(names):
    # The interpreter gives every struct sequence the counts of its fields.
    return {name for name in names if not name.startswith(("_", "n_"))}


def test_the_stub_and_the_module_have_the_same_names():
    stub = declared(ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text()).body)
    assert set(stub) == public(vars(_core))
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert set(declared(node.body)) == public(vars(getattr(_core, name))), name


def test_the_package_has_no_public_name_but_those_that_it_lists():
    assert public(vars(recfn)) == set(recfn.__all__)
