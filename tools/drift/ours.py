"""Our registry's names and markers, in a form to compare with a recording or a peer."""

import re
from collections.abc import Iterator
from typing import Any

from agent_telemetry._detection.registry.agents import AGENTS, ANY_AGENT
from agent_telemetry._detection.registry.ci import CI_PROVIDERS
from agent_telemetry._detection.registry.lookup import Registry

DECLARATIONS = ("AI_AGENT", "AGENT")
# A marker on a variable, as `_detection/registry/entry.py` spells it.
_MARKER = re.compile(r"(?P<name>\w+)(?:\??|(?P<test>[*/]?=)(?P<text>.*))")
_REGISTRY = Registry(AGENTS)


def variables_relied_on(agent: str) -> set[str]:
    """The variables that an agent's registry entry uses.

    Every field is searched, so that a new kind of field needs no change here.
    """
    entry = _REGISTRY.entry(agent)
    entries = [each._asdict() for each in (entry, _REGISTRY.entry(entry.built_on or ""), ANY_AGENT)]
    names = {match["name"] for match in map(_MARKER.fullmatch, _texts(entries)) if match}
    return {*filter(str.isupper, names), *DECLARATIONS, *(["CI"] if entry.sets_ci else [])}


def has_agent(name: str) -> bool:
    return _REGISTRY.find(name) is not None


def has_marker(marker: str) -> bool:
    """Whether the registry has a marker: `NAME`, `NAME=value`, `file:PATH` or `program:NAME`."""
    if marker.startswith("file:"):
        return marker.removeprefix("file:") in _REGISTRY.by_file
    if marker.startswith("program:"):
        return marker.removeprefix("program:") in _REGISTRY.by_program
    name, _, value = marker.partition("=")
    if name in DECLARATIONS:
        return not value or has_agent(value)
    claims = [(agent.high, agent.medium, agent.low, agent.hints) for agent in AGENTS]
    return any(
        own["name"] == name and _takes(own, value)
        for own in map(_MARKER.fullmatch, _texts([claims, list(CI_PROVIDERS)]))
        if own
    )


def _takes(own: re.Match[str], value: str) -> bool:
    if not value or not own["test"]:
        return True
    return own["text"].lower() == value.lower() if own["test"] == "=" else own["text"] in value


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)
