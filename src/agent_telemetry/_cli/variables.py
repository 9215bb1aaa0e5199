"""Lists the variables that a registry entry names, for `--snapshot` and `agents --format json`."""

from __future__ import annotations

from collections.abc import Iterable

from .._detection.registry.entry import Agent, Marker

_OPERATORS = {"*": "contains", "/": "folders"}


def markers_by_field(agent: Agent) -> dict[str, list[Marker]]:
    """Return all the markers of a registry entry, grouped by the field that holds them."""
    fields = (
        "high",
        "medium",
        "low",
        "hints",
        "wraps_a_person",
        "editor_markers",
        "person_markers",
        "person_with_terminal",
        "own_command_markers",
        "shared_service",
    )
    markers = {field: [*getattr(agent, field)] for field in fields}
    for field, fact in agent._asdict().items():
        if isinstance(fact, dict):
            markers[field] = [marker for each in fact.values() for marker in each]
    if not isinstance(agent.overwrites_ai_agent, bool):
        markers["overwrites_ai_agent"] = [agent.overwrites_ai_agent]
    return markers


def plain_variables(agent: Agent) -> list[str]:
    """Return the variables that an entry names outside its markers, such as `version_env`."""
    names = (agent.pid_env, agent.path_env, *agent.version_env, *agent.conversation_env)
    return [name for name in (*names, *agent.borrows) if name]


def variable_parts(markers: Iterable[Marker]) -> list[str]:
    """Split markers into single conditions, and keep only the conditions on variables."""
    parts = (part for each in markers for part in ([each] if isinstance(each, str) else each))
    return [part for part in parts if not part.startswith(("-", "!", "command:"))]


def condition(part: str) -> dict[str, str | None]:
    """Spell out one condition as a variable, a kind of match and a value, for the JSON output."""
    name, equals, value = part.partition("=")
    if not equals:
        match = "flag" if name.endswith("?") else "set"
        return {"variable": name.rstrip("?"), "match": match, "value": None}
    match = _OPERATORS.get(name[-1], "equals")
    return {"variable": name.rstrip("*/"), "match": match, "value": value}
