"""Each entry of the registry is well formed. A failure names the entry, and what to mend."""

import re

import pytest

import agent_telemetry as at
from agent_telemetry._cli.variables import markers_by_field, plain_variables
from agent_telemetry._detection.registry.agents import AGENTS, ANY_AGENT
from agent_telemetry._detection.registry.ci import CI_PROVIDERS
from agent_telemetry._detection.registry.entry import Agent, Markers, Names
from agent_telemetry._detection.registry.lookup import fold
from agent_telemetry._text import is_slug

# The syntax that _registry/entry.py describes.
NAME = r"[A-Za-z_][A-Za-z0-9_]*"
VARIABLE = rf"{NAME}(\?|\*?=[^\s=](.*\S)?|/=[^\s/\\:;=]+(/[^\\/:;]+)*)?"
ARGUMENT = r"!?--?[A-Za-z0-9][\w-]*|command:([a-z0-9][\w-]*)?"
# The other fields are matched without a command line, so an option there would never hold.
SYNTAX = dict.fromkeys(
    ["mode", "headless", "surface", "person_with_terminal"], f"{VARIABLE}|{ARGUMENT}"
)
SYNTAX["wraps_a_person"] = SYNTAX["shared_service"] = ARGUMENT
TIERS = ("probed", "source", "doc", "community", "other-detector")

each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


def is_marker(marker, syntax=VARIABLE):
    parts = marker if isinstance(marker, tuple) else [marker]
    return bool(parts) and all(isinstance(p, str) and re.fullmatch(syntax, p) for p in parts)


def faults(agent, others):
    """What is wrong with an entry, as sentences."""
    found = list(shape_faults(agent)) or [*content_faults(agent), *relation_faults(agent, others)]
    return [f"{agent.name}: {fault}" for fault in found]


def shape_faults(agent):
    for field in vars(agent).keys() - agent._fields.keys():
        yield f"there is no field {field}"
    for field, kind in agent._fields.items():
        value = getattr(agent, field)
        tuples = value.values() if isinstance(value, dict) else [value] * (kind in (Names, Markers))
        if not all(isinstance(each, tuple) for each in tuples):
            yield f"{field} needs a tuple. Is a comma missing?"


def content_faults(agent):
    for field, markers in markers_by_field(agent).items():
        for marker in markers:
            if not is_marker(marker, SYNTAX.get(field, VARIABLE)):
                yield f"{marker!r} in {field} has bad syntax. See _registry/entry.py"
    for name in plain_variables(agent):
        if not re.fullmatch(NAME, name):
            yield f"{name!r} is not the name of a variable"


def relation_faults(agent, others):
    if agent.built_on not in (None, *(other.name for other in others)):
        yield f"built_on is {agent.built_on!r}, which is no other agent's name"
    taken = {fold(each): other.name for other in others for each in (other.name, *other.aliases)}
    for spelling in (agent.name, *agent.aliases):
        if fold(spelling) in taken:
            yield f"{spelling!r} is also a spelling of {taken[fold(spelling)]}"


@pytest.mark.parametrize("agent", [*AGENTS, ANY_AGENT], ids=lambda agent: agent.name)
def test_entry_has_no_fault(agent):
    found = faults(agent, [other for other in AGENTS if other is not agent])
    assert not found, "\n".join(found)


@each_agent
def test_entry_is_whole(agent):
    assert is_slug(agent.name)
    assert is_slug(agent.vendor)
    assert agent.tier in TIERS
    assert agent.evidence
    assert agent.tier == "probed" or not agent.context_files


@each_agent
def test_each_marker_alone_names_its_agent_and_no_other(agent):
    for marker in agent.high + agent.medium:
        parts = [part.partition("=") for part in ([marker] if isinstance(marker, str) else marker)]
        environ = {name.rstrip("*/?"): value or "1" for name, _, value in parts}
        assert at.detect(environ).stack == (agent.name,), marker


def test_each_ci_provider_is_well_formed():
    assert not {m: name for m, name in CI_PROVIDERS.items() if not (is_marker(m) and is_slug(name))}


def test_no_field_of_markers_escapes_the_check():
    fields = {field for field, kind in Agent._fields.items() if kind == Markers}
    assert markers_by_field(ANY_AGENT).keys() >= fields > set()


@pytest.mark.parametrize(
    "marker",
    [
        "",
        "A B",
        "$A",
        "A=",
        "=b",
        "A==b",
        "A = b",
        "A=b ",
        "A*",
        "A!=b",
        "A/=/b",
        (),
        ("A", ("B",)),
    ],
    ids=repr,
)
def test_bad_syntax_is_rejected(marker):
    assert not is_marker(marker, SYNTAX["mode"])


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"high": "WIDGET"}, "high needs a tuple"),
        ({"aliases": "gadget"}, "aliases needs a tuple"),
        ({"headless": {True: "-p"}}, "headless needs a tuple"),
        ({"high": ("--print",)}, "'--print' in high"),
        ({"hints": (("A", "B C"),)}, "in hints"),
        ({"headless": {True: ("--mode=print",)}}, "in headless"),
        ({"sandboxed": {True: ("--sandbox",)}}, "in sandboxed"),
        ({"overwrites_ai_agent": "A B"}, "in overwrites_ai_agent"),
        ({"version_env": ("A=1",)}, "'A=1' is not the name"),
        ({"built_on": "claude"}, "built_on is 'claude'"),
        ({"built_on": "made-up"}, "built_on is 'made-up'"),
        ({"aliases": ("Claude_Code",)}, "also a spelling of claude-code"),
        ({"aliases": ("claude",)}, "also a spelling of claude-code"),
    ],
)
def test_a_fault_names_its_entry(fields, fault):
    (found,) = faults(Agent("made-up", "nobody", "doc", "none", **fields), AGENTS)
    assert found.startswith("made-up: ")
    assert fault in found
