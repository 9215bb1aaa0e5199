"""Who sent a request, from every form that a client may use. The answer is always bounded."""

from __future__ import annotations

import functools
import re

from .._detection import state
from .._detection.registry.lookup import Registry
from .._records import OTHER, Record
from .._text import is_slug, parse_version
from .caller import Caller, in_conversation
from .user_agents import agent_in, known_name, llm_client, own_version
from .wire import DEFAULT_PREFIX, UNKNOWN, Headers, HeaderValues, argument_error, read_headers

# `Signature-Agent` holds one quoted URL, or members such as `sig1="URL";type=directory`.
_MEMBER = re.compile(r'(?:"[^"]*"|[^,"])+')
_ORIGIN = re.compile(r'\s*(?:[a-z*][\w.*-]*=)?"?(https://[a-z0-9.-]+)(?::443)?(?:["/]|\s*$)')
# fmt: off
_CLIENT_SIGNALS_NAMES = frozenset({
    "antigravity", "augment", "claude-code", "codex", "copilot", "cursor", "gemini-cli", "goose",
    "grok", "hermes", "kilo-code", "kiro", "openclaw", "opencode", "pi", "replit",
})
# fmt: on
_BOOLEANS = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}


class Classification(Record):
    """A request's operator and agent, in client-signals' words.

    Attributes:
        operator: As in `Caller`.
        agent: One of that project's names, `other` or `none`.
    """

    operator: str
    agent: str


def identify_caller(headers: Headers, *, header_prefix: str = DEFAULT_PREFIX) -> Caller:
    """Who sent a request: by the client headers, the User-Agent, or `Signature-Agent`.

    Each is the sender's own word. No signature is verified.

    Args:
        headers: A request's headers: any mapping, in any letter case.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Returns:
        The caller. None of its values is a header's own text.

    Raises:
        TypeError: If `headers` is not a mapping.
        ValueError: If `header_prefix` cannot start a header's name.
    """
    if error := argument_error(headers, header_prefix):
        del headers
        raise error
    values = read_headers(headers, header_prefix)
    # Each conversation would take a place of its own in the cache.
    caller = caller_of(values._replace(conversation=""), state.registry)
    return in_conversation(caller, values.conversation)


@functools.lru_cache(maxsize=256)
def caller_of(values: HeaderValues, registry: Registry) -> Caller:
    """docs/http.md lists these steps, under "Who the caller is"."""
    classified = classify_values(values)
    instrumented = classified.operator != "uninstrumented"
    known = known_name(values.agent.strip().lower(), registry) if instrumented else None
    unknown = OTHER if classified.agent != "none" else None
    header = values.user_agent.lower()
    named = None if known else agent_in(header, registry)
    if named in (None, OTHER):
        named = _signer(values.signature_agent, registry) or named
    agent = known or _product_served(named, values.anthropic_client, registry) or unknown
    # A client that speaks for itself is believed, even if it is called `openai-cost-cli`.
    is_forwarded = values.interactive.strip().lower() == UNKNOWN
    if not (agent or instrumented or is_forwarded or "(interactive=" in header):
        agent = llm_client(header)
    operator = "agent" if agent and classified.operator != "ci" else classified.operator
    stated = parse_version(values.version) if agent and agent == (known or unknown) else None
    return Caller(agent, operator, stated or own_version(agent, header, registry), None)


def classify_values(values: HeaderValues) -> Classification:
    interactive = _BOOLEANS.get(values.interactive.strip().lower())
    if interactive is None:
        return Classification("uninstrumented", "none")
    name = values.agent.strip().lower()
    agent = name if name in _CLIENT_SIGNALS_NAMES else OTHER if is_slug(name) else "none"
    if _BOOLEANS.get(values.ci.strip().lower()):
        return Classification("ci", agent)
    if agent != "none":
        return Classification("agent", agent)
    return Classification("interactive" if interactive else "automated_unattributed", agent)


def _signer(header: str, registry: Registry) -> str | None:
    """The agent whose origin `Signature-Agent` gives. Crawlers sign too, so no other counts."""
    matches = map(_ORIGIN.match, _MEMBER.findall(header.lower()))
    signers = (
        agent.name
        for match in filter(None, matches)
        for agent in registry.agents.values()
        if match[1] in agent.signature_origins
    )
    return next(signers, None)


def _product_served(agent: str | None, client: str, registry: Registry) -> str | None:
    """Anthropic's products share one client, which says in a header which of them it serves."""
    served = registry.find(client)
    may_be_shared = agent is None or registry.entry(agent).vendor == "anthropic"
    return served.name if served and served.vendor == "anthropic" and may_be_shared else agent
