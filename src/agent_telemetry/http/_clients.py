"""`instrument`, and where it hooks into each kind of HTTP client."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from ._host_rules import HostRules, parse_hosts
from ._requests_session import attach_to_session
from ._wire import DEFAULT_PREFIX, Style, check_prefix, check_style

Client = TypeVar("Client")


def instrument(
    client: Client,
    *,
    hosts: Iterable[str],
    header_prefix: str = DEFAULT_PREFIX,
    style: Style = "ai-agent",
) -> Client:
    """Send the client headers and a User-Agent suffix to `hosts`, and to no other host.

    `client` is an httpx client, a requests session or a urllib opener. A host is a name or an
    address, with an optional port. Calling this again adds hosts.
    """
    options = check_prefix(header_prefix), check_style(style)
    rules = HostRules(dict.fromkeys(parse_hosts(hosts), options))
    _adapter_for(client)(client, rules)
    return client


class _RequestHook:
    def __init__(self, rules: HostRules) -> None:
        self.rules = rules

    def __call__(self, request: Any) -> Any:
        self.rules.stamp(request.url, request.headers)


class _AsyncRequestHook(_RequestHook):
    async def __call__(self, request: Any) -> None:
        super().__call__(request)


def _attach_to_httpx(hook_class: type[_RequestHook], client: Any, rules: HostRules) -> None:
    hooks = client.event_hooks["request"]
    if not any(isinstance(hook, _RequestHook) for hook in hooks):
        hooks.append(hook_class(rules))
        return
    # A copy of the client shares the list of hooks, so more hosts need a new list.
    hooks = [hook_class(h.rules | rules) if isinstance(h, _RequestHook) else h for h in hooks]
    client.event_hooks = {**client.event_hooks, "request": hooks}


def _attach_to_opener(opener: Any, rules: HostRules) -> None:
    from ._urllib_opener import attach_to_opener  # urllib.request is costly, and loaded by now.

    attach_to_opener(opener, rules)


# By name, so that no client library is imported.
_ADAPTERS: dict[tuple[str, str], Callable[[Any, HostRules], None]] = {
    ("httpx", "Client"): partial(_attach_to_httpx, _RequestHook),
    ("httpx", "AsyncClient"): partial(_attach_to_httpx, _AsyncRequestHook),
    ("httpx2", "Client"): partial(_attach_to_httpx, _RequestHook),
    ("httpx2", "AsyncClient"): partial(_attach_to_httpx, _AsyncRequestHook),
    ("requests", "Session"): attach_to_session,
    ("urllib", "OpenerDirector"): _attach_to_opener,
}


def _adapter_for(client: object) -> Callable[[Any, HostRules], None]:
    for cls in type(client).__mro__:
        if adapter := _ADAPTERS.get((cls.__module__.partition(".")[0], cls.__name__)):
            return adapter
    raise TypeError(
        "client must be an httpx.Client, httpx.AsyncClient, requests.Session or "
        f"urllib.request.OpenerDirector, not {type(client).__name__}"
    )
