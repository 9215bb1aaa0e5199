"""Who calls an MCP server, from the client's name for itself and whatever else is known."""

import functools
from fnmatch import fnmatchcase

from .._callers.caller import Caller
from .._detection import state
from .._detection.registry.entry import Agent
from .._detection.registry.lookup import Registry, fold
from .._text import parse_version

_MAX_LENGTH = 256


def caller_of_client(
    name: object, version: object, by_headers: Caller | None, product: object = None
) -> Caller:
    """Name the caller of one request.

    `name` and `version` are `clientInfo`'s, and `product` is the header in which Anthropic's client
    says which product it serves. Each may be anything. On stdio, `by_headers` is None.
    """
    # A server on stdio is its client's child, so there this process's agent stands in for them.
    known = state.active if by_headers is None else by_headers
    return _caller(
        _bounded_text(name),
        _bounded_text(version),
        _bounded_text(product),
        (known.agent, known.operator, known.version),
        by_headers is None,
        state.registry,
    )


def _bounded_text(value: object) -> str:
    if isinstance(value, str) and len(value) <= _MAX_LENGTH and value.isprintable():
        return value
    return ""


# A client says the same in every request. Its conversation changes, so the key leaves that out.
@functools.lru_cache(maxsize=256)
def _caller(
    name: str,
    version: str,
    product: str,
    known: tuple[str | None, str, str | None],
    on_stdio: bool,
    registry: Registry,
) -> Caller:
    fallback = Caller(*known)
    if on_stdio and fallback.operator not in ("ci", "agent"):
        # A Detection's other operators describe this process's terminal, and not its client.
        fallback = fallback._replace(operator="uninstrumented")
    # A bridge adds its own name, as in `cursor-vscode (via mcp-remote 0.1.37)`.
    spelling = _folded(name.lower().partition("(via ")[0]) if name.isascii() else ""
    named = _agent_called(spelling, registry)
    if named is None:
        return fallback
    if _goes_by(registry.entry(fallback.agent or ""), named, registry.find(product)):
        return fallback
    is_own = named.sends_mcp_version and not _is_among(spelling, named.mcp_hosts)
    own_version = parse_version(version) if is_own else None
    return Caller(
        named.name,
        "ci" if fallback.operator == "ci" else "agent",
        own_version or (fallback.version if fallback.agent == named.name else None),
    )


def _goes_by(known: Agent, named: Agent, served: Agent | None) -> bool:
    """Whether the agent that is known from elsewhere gives another agent's name as its client's."""
    # Cowork's client calls itself Claude Code, on which it runs. CodeBuddy's may take any name.
    if known.built_on == named.name or known.sends_servers_name:
        return True
    # A vendor's products share a client, whose name is that of only one of them.
    return served is known and known is not named and known.vendor == named.vendor


def _agent_called(spelling: str, registry: Registry) -> Agent | None:
    agents = registry.agents.values()
    owners = (each for each in agents if _is_among(spelling, each.mcp_clients + each.mcp_hosts))
    return registry.find(spelling) or next(owners, None)


def _is_among(spelling: str, names: tuple[str, ...]) -> bool:
    return any(fnmatchcase(spelling, _folded(name)) for name in names)


def _folded(name: str) -> str:
    return fold(name.replace(" ", ""))
