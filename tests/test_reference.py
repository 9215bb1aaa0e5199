"""Each public name is documented, and each type in a public signature can be named."""

import importlib
import inspect
import typing

import griffe
import pytest
from test_package import PUBLIC

from agent_telemetry import typing as our_typing

MODULES = [importlib.import_module(f"agent_telemetry{suffix}") for suffix in [*PUBLIC, ".typing"]]
NAMES = {getattr(module, name): name for module in MODULES for name in module.__all__}
DEFINITIONS = [thing for thing in NAMES if not typing.get_origin(thing)]
MADE_ONLY_BY_US = ("CallerBlock", "Counter", "Run", "RunBlock")


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("agent_telemetry")


def methods_of(thing):
    members = inspect.getmembers(thing, inspect.isfunction) if inspect.isclass(thing) else []
    return [method for name, method in members if is_ours(method) and not name.startswith("_")]


DOCUMENTED = [each for thing in DEFINITIONS for each in (thing, *methods_of(thing))]


def takes(thing):
    if hasattr(thing, "_fields"):
        return list(thing._fields)
    if thing.__name__ in MADE_ONLY_BY_US:
        return [name for name in getattr(thing, "__slots__", ()) if not name.startswith("_")]
    return [name for name in inspect.signature(thing).parameters if name != "self"]


@pytest.mark.parametrize("thing", DOCUMENTED, ids=lambda thing: thing.__qualname__)
def test_a_docstring_explains_each_argument_and_the_result(thing):
    parsed = griffe.Docstring(thing.__doc__ or "").parse("google", warnings=False)
    sections = {section.kind.value: section.value for section in parsed}
    explained = sections.get("parameters") or sections.get("attributes", [])
    assert sections.get("text"), "write a docstring"
    names = [each.name.lstrip("*") for each in explained if each.description]
    assert names == takes(thing), "explain each argument under `Args:`, in order"
    if inspect.isfunction(thing):
        has_result = typing.get_type_hints(thing)["return"] is not type(None)
        assert ("returns" in sections) == has_result, "explain a result under `Returns:`"


def classes_in(hint):
    for part in hint if isinstance(hint, list) else typing.get_args(hint):
        yield from classes_in(part)
    if inspect.isclass(hint) and is_ours(hint):
        yield hint


@pytest.mark.parametrize("thing", DOCUMENTED, ids=lambda thing: thing.__qualname__)
def test_each_type_of_ours_in_a_signature_is_in_the_typing_module(thing):
    is_built = inspect.isclass(thing) and not hasattr(thing, "_fields")
    hints = typing.get_type_hints(thing.__init__ if is_built else thing)
    used = {cls.__name__ for cls in classes_in(list(hints.values()))}
    assert used <= set(our_typing.__all__), "add the type to agent_telemetry/typing.py"


def test_the_values_of_a_field_can_be_listed():
    assert typing.get_args(our_typing.Confidence) == ("low", "medium", "high")
