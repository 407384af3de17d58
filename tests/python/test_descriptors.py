"""record_function above a property, or another descriptor."""

import abc
import functools
import inspect
import types

import pytest

import recfn


def names(log):
    return [call.name.rpartition(".")[2] for call in log.calls]


@pytest.mark.parametrize("kind", [property, types.DynamicClassAttribute])
def test_each_accessor_of_a_property_has_only_the_mark_above_it(log, kind):
    class Box:
        @recfn.record_function("get")
        @kind
        def size(self):
            """The size."""
            return self.stored

        @size.deleter
        def size(self):
            del self.stored

        @recfn.record_function("set")
        @size.setter
        def size(self, value):
            self.stored = value

    box = Box()
    box.size = 3
    assert box.size == 3
    del box.size
    assert (names(log), vars(box)) == (["set", "get"], {})
    assert (type(vars(Box)["size"]), vars(Box)["size"].__doc__) == (kind, "The size.")


def test_a_subclass_marks_the_accessor_that_it_replaces_and_leaves_its_base_alone(log):
    class Base:
        @property
        def size(self):
            return 1

        @size.setter
        def size(self, value):
            pass

    class Derived(Base):
        @recfn.record_function
        @Base.size.getter
        def size(self):
            return 2

    Derived().size = 0
    assert (Base().size, Derived().size, names(log)) == (1, 2, ["size"])


def test_a_property_that_is_made_by_a_call_has_all_its_accessors_marked(log):
    class Box:
        def read(self):
            return 1

        def write(self, value):
            pass

        size = recfn.record_function(property(read, write, lambda self: None))

    box = Box()
    box.size += 1
    del box.size
    assert names(log) == ["read", "write", "<lambda>"]


def test_an_abstract_property_stays_abstract():
    class Shape(abc.ABC):
        @recfn.record_function
        @property
        @abc.abstractmethod
        def area(self): ...

    assert Shape.__abstractmethods__ == {"area"}


def test_a_cached_property_is_recorded_when_it_is_computed(log):
    class Box:
        @recfn.record_function
        @functools.cached_property
        def items(self):
            return []

    box = Box()
    assert box.items is box.items
    assert names(log) == ["items"]
    assert isinstance(Box.items, functools.cached_property)


def test_a_partial_method_keeps_its_arguments(log):
    class Lamp:
        def switch(self, state, *, speed):
            return self, state, speed

        on = recfn.record_function("on")(functools.partialmethod(switch, True, speed=1))

    lamp = Lamp()
    assert lamp.on(speed=2) == Lamp.on(lamp, speed=2) == (lamp, True, 2)
    lamp.switch(False, speed=0)
    assert names(log) == ["on", "on"]


def test_single_dispatch_is_recorded_under_one_name_whichever_implementation_runs(log):
    class Printer:
        @recfn.record_function
        @functools.singledispatchmethod
        @classmethod
        def show(cls, value):
            return "object"

        @show.register(int)
        @classmethod
        def _(cls, value):
            return "int"

    @recfn.record_function
    @functools.singledispatch
    def describe(value):
        return "object"

    describe.register(int, lambda value: "int")
    for function in (Printer.show, Printer().show, describe):
        assert (function(""), function(1)) == ("object", "int")
    assert names(log) == ["show"] * 4 + ["describe"] * 2


def test_above_a_cache_hits_are_recorded_too_and_its_methods_remain(log):
    class Table:
        @recfn.record_function
        @functools.lru_cache  # noqa: B019
        def row(self, index):
            return [index]

    table = Table()
    assert table.row(1) is table.row(1)
    assert (table.row.cache_info().hits, names(log)) == (1, ["row", "row"])
    Table.row.cache_clear()
    assert Table.row.cache_info().currsize == 0


class ClassProperty:
    def __init__(self, getter, fallback=None):
        self.getter, self.fallback = getter, fallback

    def __get__(self, instance, owner):
        return self.getter(owner)


class Tagged(property):
    def __init__(self, getter):
        super().__init__(getter)
        self.tag = "kept"


def test_other_libraries_descriptors_work_if_it_is_clear_which_function_is_meant(log):
    class Box:
        @recfn.record_function
        @ClassProperty
        def owner(cls):
            return cls

        @recfn.record_function
        @Tagged
        def size(self):
            return 3

    assert (Box.owner, Box().size, Box.size.tag) == (Box, 3, "kept")
    assert names(log) == ["owner", "size"]
    with pytest.raises(TypeError, match="put it below @ClassProperty"):
        recfn.record_function(ClassProperty(inspect.unwrap, inspect.getdoc))
