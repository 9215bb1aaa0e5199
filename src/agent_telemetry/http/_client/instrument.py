"""`instrument`, which attaches our hook to an httpx, requests or urllib client."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from ..._callers.wire import DEFAULT_PREFIX, Style, check_prefix, check_style
from .hosts import HostRules, Rule, parse_hosts
from .httpx_hooks import AsyncRequestHook, RequestHook, attach_to_httpx
from .requests_session import attach_to_session

Client = TypeVar("Client")


def instrument(
    client: Client,
    *,
    hosts: Iterable[str],
    header_prefix: str = DEFAULT_PREFIX,
    style: Style = "ai-agent",
    forward: bool = False,
    conversation: bool = False,
) -> Client:
    """Make an HTTP client name the agent in its requests to the listed hosts.

    Each such request gets `client_headers()` and the suffix of `user_agent()`. No other host gets
    them, even after a redirect. A second call adds hosts. If you give a request `caller_headers()`
    yourself, the request keeps your headers instead.

    Args:
        client: An httpx client (sync or async), a requests session or a urllib opener.
        hosts: Names or addresses, each with an optional port. They must match exactly.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.
        style: The User-Agent's suffix. `ai-agent` gives `AI-Agent/<name>`, and `client-signals`
            gives `(interactive=...; parent=...; agent=<name>)`.
        forward: For a server. While a caller is bound, a request names that caller, and nothing of
            this process's own agent.
        conversation: Whether to send the conversation too: this process's, or the caller's.

    Returns:
        The same client.

    Raises:
        TypeError: If the kind of client or its httpx release is not supported, `hosts` is not a
            list, or `forward` or `conversation` is not a bool.
        ValueError: If there is no host, or a host, the prefix or the style is malformed.
    """
    if not (isinstance(forward, bool) and isinstance(conversation, bool)):
        raise TypeError("forward and conversation must be True or False")
    rule = Rule(check_prefix(header_prefix), check_style(style), forward, conversation)
    rules = HostRules(dict.fromkeys(parse_hosts(hosts), rule))
    _adapter_for(client)(client, rules)
    return client


def _attach_to_opener(opener: Any, rules: HostRules) -> None:
    """Instrument a urllib opener. The import is late because `urllib.request` is slow to load."""
    from .urllib_opener import attach_to_opener

    attach_to_opener(opener, rules)


# Clients are matched by package and class name, so that no client library is imported.
_ADAPTERS: dict[tuple[str, str], Callable[[Any, HostRules], None]] = {
    ("httpx", "Client"): partial(attach_to_httpx, RequestHook),
    ("httpx", "AsyncClient"): partial(attach_to_httpx, AsyncRequestHook),
    ("httpx2", "Client"): partial(attach_to_httpx, RequestHook),
    ("httpx2", "AsyncClient"): partial(attach_to_httpx, AsyncRequestHook),
    ("requests", "Session"): attach_to_session,
    ("urllib", "OpenerDirector"): _attach_to_opener,
}


def _adapter_for(client: object) -> Callable[[Any, HostRules], None]:
    """Return the function that instruments this kind of client, or raise TypeError."""
    for cls in type(client).__mro__:
        if adapter := _ADAPTERS.get((cls.__module__.partition(".")[0], cls.__name__)):
            return adapter
    raise TypeError(
        "client must be an httpx.Client, httpx.AsyncClient, requests.Session or "
        f"urllib.request.OpenerDirector, not {type(client).__name__}"
    )
