"""The public `register` function, which adds an in-house agent to the registry."""

from __future__ import annotations

from collections.abc import Iterable

from .._records import OTHER
from .._text import FALSE_WORDS, TRUE_WORDS, is_name
from . import state
from .decision.markers import variable_of
from .registry.entry import Agent
from .registry.lookup import Registry, fold

_RESERVED_NAMES = (OTHER, "none", "unknown", "any", *TRUE_WORDS, *FALSE_WORDS)


def register(
    name: str,
    *,
    vendor: str | None = None,
    env: Iterable[str] = (),
    programs: Iterable[str] = (),
    version_env: str | None = None,
) -> None:
    """Add an in-house agent, or replace the built-in one of that name, and detect afresh.

    Args:
        name: 1 to 64 of `a-z0-9._-`. A replaced agent keeps its own spelling and its aliases.
        vendor: Its maker, in the same characters.
        env: Its markers, of which any one is enough: `NAME` when set, or `NAME=value`.
        programs: The base names of its executables or scripts.
        version_env: The variable that holds its version.

    Raises:
        TypeError: If `env` or `programs` is not a list of strings.
        ValueError: If a name, the vendor or a variable is malformed or reserved, or a marker can
            never match.
    """
    if not (isinstance(name, str) and is_name(name)) or fold(name) in _RESERVED_NAMES:
        raise ValueError(
            "name must be 1 to 64 of a-z0-9._- and not a flag, any, none, other or unknown"
        )
    if vendor is not None and not (isinstance(vendor, str) and is_name(vendor)):
        raise ValueError("vendor must be None or 1 to 64 of a-z0-9._-")
    markers, names = _strings("env", env), _strings("programs", programs)
    if not all(map(_can_match, markers)):
        raise ValueError(
            "each item of env must be NAME or NAME=value, with no wildcard in the name "
            "and no space around the value"
        )
    if any(not program or "/" in program or "\\" in program for program in names):
        raise ValueError("each item of programs must be a base name, without a folder")
    if version_env is not None and not _is_variable(version_env):
        raise ValueError("version_env must be None or the name of a variable")

    agent = Agent(
        name,
        vendor,
        "registered",
        "register()",
        high=markers,
        programs=tuple(program.lower().removesuffix(".exe") for program in names),
        version_env=(version_env,) if version_env else (),
    )
    state.registry = _including(state.registry, agent)
    state.detect_afresh()


def _including(registry: Registry, new: Agent) -> Registry:
    """Return a copy of the registry that includes the new agent.

    An agent that replaces a namesake takes the namesake's place, spelling and aliases. Any other
    agent goes at the end.
    """
    old = registry.find(new.name)
    if old is None or fold(old.name) != fold(new.name):
        return Registry((*registry.agents.values(), new))
    new = new._replace(name=old.name, aliases=old.aliases)
    return Registry(tuple(new if agent is old else agent for agent in registry.agents.values()))


def _strings(argument: str, values: Iterable[str]) -> tuple[str, ...]:
    """Return the values as a tuple, or raise TypeError if they are not a collection of strings."""
    is_collection = hasattr(values, "__iter__") and not isinstance(values, str | dict)
    items = tuple(values) if is_collection else ()
    if not is_collection or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{argument} must be a list of strings")
    return items


def _can_match(marker: str) -> bool:
    """Whether a marker is well formed, so that some value of its variable could match it."""
    name, equals, text = marker.partition("=")
    if not equals:
        return _is_variable(name)
    if name.endswith("*"):  # The text may lie anywhere in the value.
        return _is_variable(variable_of(marker))
    if name.endswith("/"):  # The value's own separators are turned into slashes first.
        return _is_variable(variable_of(marker)) and not set(text) & set("\\:;")
    return _is_variable(name) and text == text.strip()  # The value is stripped first.


def _is_variable(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.isidentifier()
