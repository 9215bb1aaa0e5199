"""Instrumenting an httpx client, with a request hook."""

from __future__ import annotations

import sys
from typing import Any

from ..._guard import guard
from .header_edits import Lines
from .hosts import HostRules
from .stamping import stamp

_WITHHELD = "agent_telemetry.withheld"
_OLDEST_HTTPX = (0, 19)  # Before it, a redirect skips the hooks and would take our headers along.


class RequestHook:
    def __init__(self, rules: HostRules) -> None:
        self.rules = rules

    def __call__(self, request: Any) -> Any:
        with guard("writing a request's headers"):
            extensions = getattr(request, "extensions", {})  # They came with httpx 0.21.
            withheld: Lines = dict(extensions.get(_WITHHELD, {}))
            stamp(self.rules, request.url, request.headers, withheld)
            if withheld:  # httpx hands a request's extensions on to its redirect.
                request.extensions = {**extensions, _WITHHELD: withheld}


class AsyncRequestHook(RequestHook):
    async def __call__(self, request: Any) -> None:
        super().__call__(request)


def is_instrumented_client(client: Any) -> bool:
    return any(isinstance(hook, RequestHook) for hook in client.event_hooks["request"])


def attach_to_httpx(hook_class: type[RequestHook], client: Any, rules: HostRules) -> None:
    _check_release(client)
    hooks = client.event_hooks["request"]
    if not is_instrumented_client(client):
        hooks.append(hook_class(rules))
        return
    # A copy of the client shares the list of hooks, so more hosts need a new list.
    hooks = [hook_class(h.rules | rules) if isinstance(h, RequestHook) else h for h in hooks]
    client.event_hooks = {**client.event_hooks, "request": hooks}


def _check_release(client: Any) -> None:
    is_httpx = any(cls.__module__.partition(".")[0] == "httpx" for cls in type(client).__mro__)
    version = getattr(sys.modules.get("httpx"), "__version__", "") if is_httpx else ""
    release = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    if not hasattr(client, "event_hooks") or (release and release < _OLDEST_HTTPX):
        raise TypeError(
            "instrument cannot serve this release of httpx: it needs 0.19 or later, with "
            "`event_hooks`. Install another release, or pass client_headers() with each request"
        )
