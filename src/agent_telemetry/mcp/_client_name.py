"""Names the agent behind an MCP client, and finds the conversation of each request.

The name in the client's `clientInfo` comes first. The fallback is the agent in the HTTP headers.
A local client, on stdio or in memory, sends no headers, so its fallback is the agent that started
this process. In this module, `by_headers` is the caller that the headers name, and is None for a
local client.
"""

import functools
from fnmatch import fnmatchcase
from typing import Any

from .._callers.caller import Caller, in_conversation
from .._callers.wire import DEFAULT_PREFIX, header_names
from .._detection import state
from .._detection.conversation import declared_conversation_id, hashed_id
from .._detection.registry.entry import Agent
from .._detection.registry.lookup import Registry, fold
from .._text import parse_version
from ._messages import client_name_and_version, field

_MAX_TEXT_LENGTH = 256
_MAX_ID_LENGTH = 128
# Anthropic's products share one client, which names the product in this header.
_PRODUCT_HEADER = header_names(DEFAULT_PREFIX).anthropic_client
# For each vendor, the key in a request's `_meta` that holds the conversation's id.
# The sources are VS Code's `mcpServer.ts`, and `_client_conversation.py` in posthog 8.20.1.
_CONVERSATION_KEYS: dict[str | None, str] = {
    "anthropic": "com.anthropic/session",
    "anysphere": "gen_ai.conversation.id",
    "github": "vscode.conversationId",
    "openai": "openai/session",
}


def caller_of_request(
    context: Any, method: object, params: object, by_headers: Caller | None, opted_out: bool
) -> Caller:
    """Return the caller of one MCP request, with any conversation unless the user opted out."""
    # The session learns who the client is only once `initialize` has been answered.
    initialize_params = params if method == "initialize" else context.session.client_params
    name, version = client_name_and_version(initialize_params)
    headers = getattr(getattr(context, "request", None), "headers", None)
    caller = caller_of_client(name, version, by_headers, headers and headers.get(_PRODUCT_HEADER))
    if caller.agent is None or opted_out:
        return caller
    conversation = _conversation(caller.agent, context, params, by_headers)
    return caller if conversation is None else in_conversation(caller, conversation)


def caller_of_client(
    name: object, version: object, by_headers: Caller | None, product: object = None
) -> Caller:
    """Return the caller for a client that gives this name and version in its `clientInfo`.

    `product` is the value of Anthropic's product header. The client chooses all three values, so
    each may be of any type.
    """
    fallback = state.active if by_headers is None else by_headers
    return _choose_caller(
        _sanitize(name),
        _sanitize(version),
        _sanitize(product) if product else "",
        (fallback.agent, fallback.operator, fallback.version),
        by_headers is None,
        state.registry,
    )


def _sanitize(value: object) -> str:
    """Return a value from the client if it is short, printable text, and otherwise `""`."""
    if isinstance(value, str) and len(value) <= _MAX_TEXT_LENGTH and value.isprintable():
        return value
    return ""


@functools.lru_cache(maxsize=256)
def _choose_caller(
    name: str,
    version: str,
    product: str,
    fallback_fields: tuple[str | None, str, str | None],
    is_local: bool,
    registry: Registry,
) -> Caller:
    """Choose between the agent that the client names and the fallback.

    The result is cached, since a client repeats these values in every request. The conversation
    may change with each request, so `fallback_fields` leaves the conversation out.
    """
    fallback = Caller(*fallback_fields)
    if is_local and fallback.operator not in ("ci", "agent"):
        # Any other operator describes this process's terminal, which says nothing of the client.
        fallback = fallback._replace(operator="uninstrumented")
    # A bridge adds its own name, as in `cursor-vscode (via mcp-remote 0.1.37)`.
    spelling = _normalize(name.lower().partition("(via ")[0]) if name.isascii() else ""
    named = _find_agent(spelling, registry)
    if named is None:
        return fallback
    if _borrows_name(registry.entry(fallback.agent or ""), named, registry.find(product)):
        return fallback
    is_agents_version = named.sends_mcp_version and not _matches(spelling, named.mcp_hosts)
    agents_version = parse_version(version) if is_agents_version else None
    return Caller(
        named.name,
        "ci" if fallback.operator == "ci" else "agent",
        agents_version or (fallback.version if fallback.agent == named.name else None),
    )


def _borrows_name(fallback: Agent, named: Agent, product: Agent | None) -> bool:
    """Whether the fallback agent is known to put the `named` agent's name in its `clientInfo`."""
    # Cowork's client calls itself Claude Code, on which it runs. CodeBuddy's may take any name.
    if fallback.built_on == named.name or fallback.sends_servers_name:
        return True
    # A vendor's products may share one client, which is named after only one of the products.
    return product is fallback and fallback is not named and fallback.vendor == named.vendor


def _find_agent(spelling: str, registry: Registry) -> Agent | None:
    """Return the agent that has this normalized name, alias or MCP client name, or None."""
    agents = registry.agents.values()
    owners = (each for each in agents if _matches(spelling, each.mcp_clients + each.mcp_hosts))
    return registry.find(spelling) or next(owners, None)


def _matches(spelling: str, patterns: tuple[str, ...]) -> bool:
    """Whether a normalized client name matches any pattern, in which `*` stands for any text."""
    return any(fnmatchcase(spelling, _normalize(pattern)) for pattern in patterns)


def _normalize(name: str) -> str:
    """Return a name in a form that ignores case, spaces, `-` and `_`."""
    return fold(name.replace(" ", ""))


def _conversation(
    agent: str, context: Any, params: object, by_headers: Caller | None
) -> str | None:
    """Return the hashed id of the conversation that a request belongs to, or None.

    An id in the request's `_meta` comes first. The id from the headers or from this process's
    environment counts only if that source names the same agent.
    """
    entry = state.registry.entry(agent)
    meta = field(params, "_meta") or getattr(context, "meta", None)
    for key in (entry.mcp_conversation_key, _CONVERSATION_KEYS.get(entry.vendor)):
        sent = key and meta and field(meta, key)
        if isinstance(sent, str) and 0 < len(sent) <= _MAX_ID_LENGTH:
            return hashed_id(agent, sent)
    if by_headers is not None:
        return by_headers.conversation if by_headers.agent == agent else None
    return declared_conversation_id() if state.active.agent == agent else None
