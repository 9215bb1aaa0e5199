"""Finding an agent and its version in a User-Agent. Every function expects lowercase text."""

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
# Each row has the prefixes of a vendor's User-Agents, the vendor, and a name to show.
LLM_CLIENTS = (
    (("claude-", "anthropic-"), "claude", "Claude"),
    (("gpt-", "chatgpt-", "openai-"), "openai", "ChatGPT"),
    (("cursor-",), "cursor", "Cursor"),
    (("windsurf-",), "windsurf", "Windsurf"),
)
_LLM_VENDORS = {"claude": "claude-ai", "openai": "chatgpt"}  # Other vendors match the registry.
_CRAWLERS = ("anthropic-ai", "claude-web")
_CRAWLER_ENDINGS = ("bot", "crawler", "spider")
_APP_NAMES = frozenset(app.name for app in APPS)


def agent_version(agent: str | None, header: str, registry: Registry) -> str | None:
    """Return the agent's version from a User-Agent, or None.

    The version comes from the agent's own leading product, or from a token that names the agent.
    The version of a CLI that the agent runs is never used.
    """
    if agent is None:
        return None
    # A release channel may come before the version, as in `opencode/latest/2.2.5`.
    after_name = "".join(_words(header.partition("/")[2])[:1]).split("/")[:2]
    texts = after_name if _agent_of_product(_leading_product(header), registry) == agent else []
    texts += [
        split_declaration(text, registry)[1]
        for text in _declarations(_words(header))
        if known_name(text, registry) == agent
    ]
    return next(filter(None, map(parse_version, texts)), None)


def agent_in_user_agent(header: str, registry: Registry) -> str | None:
    """Return the agent that a User-Agent names, `other` for an unregistered agent, or None."""
    words = _words(header)
    declared = list(_declarations(words))
    known = next(filter(None, (known_name(text, registry) for text in declared)), None)
    if (
        agent := known
        or _agent_of_later_product(words, registry)
        or _agent_of_product(_leading_product(header), registry)
    ):
        return agent
    if not any(_is_crawler(word.partition("/")[0]) for word in words):
        for mention in _mentions(words):
            if agent := known_name(mention, registry):
                return agent
    names = (split_declaration(text, registry)[0] for text in declared)
    # `Datadog Agent/7.58.0` is a product and its version, and declares no agent.
    if any(declares_an_agent(name) and not starts_like_version(name) for name in names):
        return OTHER
    return None


def agent_of_llm_client(header: str) -> str | None:
    """Return the agent for a vendor's prefix such as `claude-`, but not for a crawler or an SDK."""
    leading = _leading_product(header)
    if _is_crawler(leading) or "-sdk" in leading:
        return None
    for prefixes, vendor, _ in LLM_CLIENTS:
        if header.startswith(prefixes):
            return _LLM_VENDORS.get(vendor, vendor)
    return None


def _leading_product(header: str) -> str:
    """Return the first product name in a User-Agent, such as `curl` in `curl/8.5`."""
    return header.partition("/")[0].partition("(")[0].strip()


def _is_crawler(product: str) -> bool:
    return product in _CRAWLERS or product.endswith(_CRAWLER_ENDINGS)


def _words(text: str) -> list[str]:
    """Split a User-Agent at spaces, brackets, semicolons and commas."""
    return text.translate(_PUNCTUATION).split()


def _declarations(words: list[str]) -> Iterator[str]:
    """Yield the text after each token such as `agent/`, and after client-signals' `agent=`."""
    in_bracket = any(word.startswith("interactive=") for word in words)
    for word in words:
        if word.startswith(_TOKENS):
            yield word.partition("/")[2]
        elif in_bracket and word.startswith("agent="):
            yield word.partition("=")[2]


def _mentions(words: list[str]) -> Iterator[str]:
    """Yield the names that appear in looser forms, such as `via x` and `invoked-by/x`.

    Any program may write these forms, so a mention counts only if the name is registered.
    """
    previous = ""
    for word, following in pairwise([*words, ""]):
        if word == "via" or (previous, word) == ("ai-agent", "name:"):
            yield following
        elif word.startswith(("agent=", "invoked-by/")):
            yield word.removeprefix("agent=").removeprefix("invoked-by/")
        previous = word


def known_name(declaration: str, registry: Registry) -> str | None:
    """Return the registry's name for the agent in a declaration, or None if it is unknown."""
    name = split_declaration(declaration, registry)[0]
    agent = registry.find(name) if is_name(name) else None
    return agent.name if agent else None


def _agent_of_product(product: str, registry: Registry) -> str | None:
    """Return the agent whose own User-Agent starts with this product, or None."""
    agents = registry.agents.values()
    return next((agent.name for agent in agents if is_among(product, agent.user_agents)), None)


def _agent_of_later_product(words: list[str], registry: Registry) -> str | None:
    """Return the agent that is known by a product further along in the User-Agent, or None.

    If the User-Agent also names a particular agent of the same vendor, that agent is returned.
    """
    # An app's name with no version could be any word, so it does not count. Beside `Electron`, an
    # app's name means that a person is using the app's built-in browser.
    products = {word.partition("/")[0] for word in words if word not in _APP_NAMES}
    if "electron" in products:
        products -= _APP_NAMES
    for owner in registry.agents.values():
        if products.intersection(owner.later_products):
            siblings = (a for a in registry.agents.values() if a.vendor == owner.vendor)
            return next((a for a in siblings if products & {a.name, *a.user_agents}), owner).name
    return None
