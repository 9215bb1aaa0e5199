"""The agent in a User-Agent, which is in lowercase here."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from .._detection.decision.declarations import (
    declares_an_agent,
    split_declaration,
    starts_like_version,
)
from .._detection.registry.apps import APPS
from .._detection.registry.lookup import Registry, is_among
from .._records import OTHER
from .._text import is_name, parse_version

_TOKENS = ("agent/", "aiagent/", "ai-agent/", "coding-agent/")
_PUNCTUATION = str.maketrans("()[];,", "      ")
LLM_CLIENTS = (
    (("claude-", "anthropic-"), "claude", "Claude"),
    (("gpt-", "chatgpt-", "openai-"), "openai", "ChatGPT"),
    (("cursor-",), "cursor", "Cursor"),
    (("windsurf-",), "windsurf", "Windsurf"),
)
_LLM_VENDORS = {"claude": "claude-ai", "openai": "chatgpt"}  # The others are registry names.
_CRAWLERS = ("anthropic-ai", "claude-web")
_CRAWLER_ENDINGS = ("bot", "crawler", "spider")
_APP_NAMES = frozenset(app.name for app in APPS)


def own_version(agent: str | None, header: str, registry: Registry) -> str | None:
    """From the agent's own User-Agent, or a token that names it. Never the version of a CLI."""
    if agent is None:
        return None
    # A channel may come before it, as in `opencode/latest/2.2.5`.
    after_name = "".join(_words(header.partition("/")[2])[:1]).split("/")[:2]
    texts = after_name if _owner(_leading(header), registry) == agent else []
    texts += [
        split_declaration(text, registry)[1]
        for text in _declarations(_words(header))
        if known_name(text, registry) == agent
    ]
    return next(filter(None, map(parse_version, texts)), None)


def agent_in(header: str, registry: Registry) -> str | None:
    words = _words(header)
    declared = list(_declarations(words))
    known = next(filter(None, (known_name(text, registry) for text in declared)), None)
    if agent := known or _later_owner(words, registry) or _owner(_leading(header), registry):
        return agent
    if not any(_is_crawler(word.partition("/")[0]) for word in words):
        for mention in _mentions(words):
            if agent := known_name(mention, registry):
                return agent
    names = (split_declaration(text, registry)[0] for text in declared)
    # `Datadog Agent/7.58.0` is a product and its version.
    if any(declares_an_agent(name) and not starts_like_version(name) for name in names):
        return OTHER
    return None


def llm_client(header: str) -> str | None:
    leading = _leading(header)
    if _is_crawler(leading) or "-sdk" in leading:
        return None
    for prefixes, vendor, _ in LLM_CLIENTS:
        if header.startswith(prefixes):
            return _LLM_VENDORS.get(vendor, vendor)
    return None


def _leading(header: str) -> str:
    return header.partition("/")[0].partition("(")[0].strip()


def _is_crawler(product: str) -> bool:
    return product in _CRAWLERS or product.endswith(_CRAWLER_ENDINGS)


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


def _mentions(words: list[str]) -> Iterator[str]:
    """The looser forms. Any program may write these, so they count only with a registered name."""
    previous = ""
    for word, following in pairwise([*words, ""]):
        if word == "via" or (previous, word) == ("ai-agent", "name:"):
            yield following
        elif word.startswith(("agent=", "invoked-by/")):
            yield word.removeprefix("agent=").removeprefix("invoked-by/")
        previous = word


def known_name(declaration: str, registry: Registry) -> str | None:
    name = split_declaration(declaration, registry)[0]
    agent = registry.find(name) if is_name(name) else None
    return agent.name if agent else None


def _owner(product: str, registry: Registry) -> str | None:
    """The agent whose own requests lead with this product."""
    agents = registry.agents.values()
    return next((agent.name for agent in agents if is_among(product, agent.user_agents)), None)


def _later_owner(words: list[str], registry: Registry) -> str | None:
    """The agent that a later product names, or its vendor's own agent if a comment names one."""
    # An app's name alone may be anyone's word. Beside Electron it is the browser of a person's app.
    products = {word.partition("/")[0] for word in words if word not in _APP_NAMES}
    if "electron" in products:
        products -= _APP_NAMES
    for owner in registry.agents.values():
        if products.intersection(owner.later_products):
            siblings = (a for a in registry.agents.values() if a.vendor == owner.vendor)
            return next((a for a in siblings if products & {a.name, *a.user_agents}), owner).name
    return None
