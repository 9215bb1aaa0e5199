"""Who calls an MCP server, from the client's name for itself and whatever else is known."""

import functools

from .. import _state
from .._registry.entry import Agent
from .._registry.lookup import Registry, is_among
from .._text import parse_version
from .caller import Caller

_MAX_LENGTH = 256


def caller_of_client(name: object, version: object, by_headers: Caller | None) -> Caller:
    """`name` and `version` are `clientInfo`'s, and may be anything. Stdio has no headers."""
    on_stdio = by_headers is None
    fallback = _this_process() if by_headers is None else by_headers
    text = _bounded_text(name)
    spelling = text.strip().lower() if text.isascii() else ""
    named = _agent_called(spelling, _state.registry)
    if named is None:
        return fallback
    if on_stdio and _state.registry.entry(fallback.agent or "").built_on == named.name:
        return fallback  # Cowork's client calls itself Claude Code, on which it runs.
    is_own = named.sends_mcp_version and not is_among(spelling, named.mcp_hosts)
    own_version = parse_version(_bounded_text(version)) if is_own else None
    return Caller(
        named.name,
        "ci" if fallback.operator == "ci" else "agent",
        own_version or (fallback.version if fallback.agent == named.name else None),
    )


def _this_process() -> Caller:
    """A server on stdio is its client's child."""
    found = _state.active
    # Where an agent is found, the operator is one of these two.
    operator = found.operator if found.operator in ("ci", "agent") else Caller.operator
    return Caller(found.agent, operator, found.version)


def _bounded_text(value: object) -> str:
    is_plain = isinstance(value, str) and len(value) <= _MAX_LENGTH and value.isprintable()
    return value if isinstance(value, str) and is_plain else ""


@functools.lru_cache(maxsize=256)
def _agent_called(spelling: str, registry: Registry) -> Agent | None:
    agents = registry.agents.values()
    owners = (each for each in agents if is_among(spelling, each.mcp_clients + each.mcp_hosts))
    return registry.find(spelling) or next(owners, None)
