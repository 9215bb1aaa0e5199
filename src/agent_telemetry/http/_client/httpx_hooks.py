"""Instrumenting an httpx client, with a request hook."""

from __future__ import annotations

import sys
from typing import Any

from ..._guard import guard
from .header_edits import Lines
from .hosts import HostRules
from .stamping import stamp

_WITHHELD = "agent_telemetry.withheld"
# In older releases a redirect skips the hooks, and would take our headers to any host.
_OLDEST_HTTPX = (0, 19)


class RequestHook:
    """The httpx event hook that writes our headers on each request and each redirect."""

    def __init__(self, rules: HostRules) -> None:
        self.rules = rules

    def __call__(self, request: Any) -> Any:
        with guard("writing a request's headers"):
            extensions = getattr(request, "extensions", {})  # httpx before 0.21 has none.
            withheld: Lines = dict(extensions.get(_WITHHELD, {}))
            stamp(self.rules, request.url, request.headers, withheld)
            if withheld:  # httpx hands a request's extensions on to its redirect.
                request.extensions = {**extensions, _WITHHELD: withheld}


class AsyncRequestHook(RequestHook):
    """The request hook for `httpx.AsyncClient`, which awaits its hooks."""

    async def __call__(self, request: Any) -> None:
        super().__call__(request)


def is_instrumented_client(client: Any) -> bool:
    return any(isinstance(hook, RequestHook) for hook in client.event_hooks["request"])


def attach_to_httpx(hook_class: type[RequestHook], client: Any, rules: HostRules) -> None:
    """Add our hook to an httpx client, or add the hosts to the hook that is already there."""
    _check_release(client)
    hooks = client.event_hooks["request"]
    if not is_instrumented_client(client):
        hooks.append(hook_class(rules))
        return
    # A copy of the client shares the list of hooks, so more hosts need a new list.
    hooks = [hook_class(h.rules | rules) if isinstance(h, RequestHook) else h for h in hooks]
    client.event_hooks = {**client.event_hooks, "request": hooks}


def _check_release(client: Any) -> None:
    """Raise TypeError if the client's release of httpx lacks the request hooks that we need."""
    is_httpx = any(cls.__module__.partition(".")[0] == "httpx" for cls in type(client).__mro__)
    version = getattr(sys.modules.get("httpx"), "__version__", "") if is_httpx else ""
    release = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    if not hasattr(client, "event_hooks") or (release and release < _OLDEST_HTTPX):
        raise TypeError(
            "instrument cannot serve this release of httpx: it needs 0.19 or later, with "
            "`event_hooks`. Install another release, or pass client_headers() with each request"
        )
