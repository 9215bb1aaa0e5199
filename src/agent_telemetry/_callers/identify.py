"""`identify_caller`, which turns a request's headers into a Caller."""

from __future__ import annotations

import functools
import re

from .._detection import state
from .._detection.registry.lookup import Registry
from .._records import OTHER, Record
from .._text import is_slug, parse_version
from .caller import Caller, in_conversation
from .user_agents import agent_in_user_agent, agent_of_llm_client, agent_version, known_name
from .wire import DEFAULT_PREFIX, UNKNOWN, Headers, HeaderValues, argument_error, read_headers

# `Signature-Agent` holds one quoted URL, or members such as `sig1="URL";type=directory`.
_MEMBER = re.compile(r'(?:"[^"]*"|[^,"])+')
_ORIGIN = re.compile(r'\s*(?:[a-z*][\w.*-]*=)?"?(https://[a-z0-9.-]+)(?::443)?(?:["/]|\s*$)')
# The agents that client-signals knows. It labels any other agent `other`.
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
        agent: One of client-signals' names, `other` or `none`.
    """

    operator: str
    agent: str


def identify_caller(headers: Headers, *, header_prefix: str = DEFAULT_PREFIX) -> Caller:
    """Identify a request's sender from its client headers, User-Agent or `Signature-Agent`.

    A sender can write anything in these headers. No signature is verified.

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
    # The conversation is added afterwards, or each conversation would need its own cache entry.
    caller = caller_of(values._replace(conversation=""), state.registry)
    return in_conversation(caller, values.conversation)


@functools.lru_cache(maxsize=256)
def caller_of(values: HeaderValues, registry: Registry) -> Caller:
    """Decide who the caller is from the header values, leaving out the conversation.

    docs/http.md lists these steps, under "Who the caller is".
    """
    classified = classify_values(values)
    instrumented = classified.operator != "uninstrumented"
    known = known_name(values.agent.strip().lower(), registry) if instrumented else None
    unknown = OTHER if classified.agent != "none" else None
    header = values.user_agent.lower()
    named = None if known else agent_in_user_agent(header, registry)
    if named in (None, OTHER):
        named = _agent_of_signature(values.signature_agent, registry) or named
    agent = known or _anthropic_product(named, values.anthropic_client, registry) or unknown
    # Guess from the User-Agent's prefix only if the client sent no signals. A client that reports
    # no agent is believed, even if it is called `openai-cost-cli`.
    is_forwarded = values.interactive.strip().lower() == UNKNOWN
    if not (agent or instrumented or is_forwarded or "(interactive=" in header):
        agent = agent_of_llm_client(header)
    operator = "agent" if agent and classified.operator != "ci" else classified.operator
    stated = parse_version(values.version) if agent and agent == (known or unknown) else None
    return Caller(agent, operator, stated or agent_version(agent, header, registry), None)


def classify_values(values: HeaderValues) -> Classification:
    """Read the operator and the agent from the `-Client-*` headers, by client-signals' rules."""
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


def _agent_of_signature(header: str, registry: Registry) -> str | None:
    """Return the agent whose registered origin is in the `Signature-Agent` header, or None.

    Crawlers sign their requests too, so an origin that is not in the registry names no agent.
    """
    matches = map(_ORIGIN.match, _MEMBER.findall(header.lower()))
    signers = (
        agent.name
        for match in filter(None, matches)
        for agent in registry.agents.values()
        if match[1] in agent.signature_origins
    )
    return next(signers, None)


def _anthropic_product(agent: str | None, client: str, registry: Registry) -> str | None:
    """Return the Anthropic product that `X-Anthropic-Client` names, or else `agent` unchanged.

    Anthropic's products share one HTTP client, so the User-Agent cannot tell them apart. The header
    never overrules another vendor's agent.
    """
    served = registry.find(client)
    may_be_shared = agent is None or registry.entry(agent).vendor == "anthropic"
    return served.name if served and served.vendor == "anthropic" and may_be_shared else agent
