"""Who sent a request, from every form that a client may use. The answer is always bounded."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from .. import _state
from .._decision.declarations import declares_an_agent, split_declaration, starts_like_version
from .._records import OTHER
from .._registry.lookup import Registry, is_among
from .._text import is_name, parse_version
from .caller import Caller, in_conversation
from .compatible import classify_user_agent, classify_values
from .wire import DEFAULT_PREFIX, UNKNOWN, Headers, HeaderValues, argument_error, read_headers

_TOKENS = ("agent/", "aiagent/", "ai-agent/", "coding-agent/")
_PUNCTUATION = str.maketrans("()[];,", "      ")
_LLM_VENDORS = {"claude": "claude-ai", "openai": "chatgpt"}  # The others are registry names.


def identify_caller(headers: Headers, *, header_prefix: str = DEFAULT_PREFIX) -> Caller:
    """Who sent a request: by the client headers, a User-Agent token, or an agent's own User-Agent.

    Args:
        headers: A request's headers: any mapping, in any letter case.
        header_prefix: What comes before `-Client-` in the names of the client headers.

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
    caller = caller_of(values._replace(conversation=""), _state.registry)
    return in_conversation(caller, values.conversation)


@functools.lru_cache(maxsize=256)
def caller_of(values: HeaderValues, registry: Registry) -> Caller:
    """docs/http.md lists these steps, under "Who the caller is"."""
    classified = classify_values(values)
    instrumented = classified.operator != "uninstrumented"
    known = _known(values.agent.strip().lower(), registry) if instrumented else None
    unknown = OTHER if classified.agent != "none" else None
    header = values.user_agent.lower()
    agent = known or _in_user_agent(header, registry) or unknown
    # A client that speaks for itself is believed, even if it is called `openai-cost-cli`.
    is_forwarded = values.interactive.strip().lower() == UNKNOWN
    if not (agent or instrumented or is_forwarded or "(interactive=" in header):
        agent = _llm_client(header)
    operator = "agent" if agent and classified.operator != "ci" else classified.operator
    stated = parse_version(values.version) if agent and agent == (known or unknown) else None
    return Caller(agent, operator, stated or _own_version(agent, header, registry), None)


def _own_version(agent: str | None, header: str, registry: Registry) -> str | None:
    """From the agent's own User-Agent, or a token that names it. Never the version of a CLI."""
    if agent is None:
        return None
    leading, _, rest = header.partition("/")
    words = _words(rest.replace("/", " "))
    texts = words[:1] if _owner(leading.strip(), registry) == agent else []
    texts += [
        split_declaration(text, registry)[1]
        for text in _declarations(_words(header))
        if _known(text, registry) == agent
    ]
    return next(filter(None, map(parse_version, texts)), None)


def _in_user_agent(header: str, registry: Registry) -> str | None:
    words = _words(header)
    declared = list(_declarations(words))
    known = next(filter(None, (_known(text, registry) for text in declared)), None)
    leading = header.partition("/")[0].strip()
    if agent := known or _later_owner(words, registry) or _owner(leading, registry):
        return agent
    names = (split_declaration(text, registry)[0] for text in declared)
    # `Datadog Agent/7.58.0` is a product and its version.
    if any(declares_an_agent(name) and not starts_like_version(name) for name in names):
        return OTHER
    return None


def _llm_client(header: str) -> str | None:
    client, leading = classify_user_agent(header), header.partition("/")[0]
    if client and not leading.endswith("bot") and "-sdk" not in leading:  # A crawler, or an SDK.
        return _LLM_VENDORS.get(client.vendor, client.vendor)
    return None


def _words(text: str) -> list[str]:
    return text.translate(_PUNCTUATION).split()


def _declarations(words: list[str]) -> Iterator[str]:
    """What follows each token, and `agent=` in client-signals' bracket."""
    in_bracket = any(word.startswith("interactive=") for word in words)
    for word in words:
        if word.startswith(_TOKENS):
            yield word.partition("/")[2]
        elif in_bracket and word.startswith("agent="):
            yield word.partition("=")[2]


def _known(declaration: str, registry: Registry) -> str | None:
    name = split_declaration(declaration, registry)[0]
    agent = registry.find(name) if is_name(name) else None
    return agent.name if agent else None


def _owner(product: str, registry: Registry) -> str | None:
    """The agent whose own requests lead with this product."""
    agents = registry.agents.values()
    return next((agent.name for agent in agents if is_among(product, agent.user_agents)), None)


def _later_owner(words: list[str], registry: Registry) -> str | None:
    """The agent that a later product names, or its vendor's own agent if a comment names one."""
    products = {word.partition("/")[0] for word in words}
    for owner in registry.agents.values():
        if products.intersection(owner.later_products):
            siblings = (a for a in registry.agents.values() if a.vendor == owner.vendor)
            return next((a for a in siblings if products.intersection(a.user_agents)), owner).name
    return None
