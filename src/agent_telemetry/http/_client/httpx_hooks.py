"""Instrumenting an httpx client, with a request hook."""

from __future__ import annotations

from typing import Any

from .hosts import HostRules


class RequestHook:
    def __init__(self, rules: HostRules) -> None:
        self.rules = rules

    def __call__(self, request: Any) -> Any:
        self.rules.stamp(request.url, request.headers)


class AsyncRequestHook(RequestHook):
    async def __call__(self, request: Any) -> None:
        super().__call__(request)


def is_instrumented_client(client: Any) -> bool:
    return any(isinstance(hook, RequestHook) for hook in client.event_hooks["request"])


def attach_to_httpx(hook_class: type[RequestHook], client: Any, rules: HostRules) -> None:
    hooks = client.event_hooks["request"]
    if not is_instrumented_client(client):
        hooks.append(hook_class(rules))
        return
    # A copy of the client shares the list of hooks, so more hosts need a new list.
    hooks = [hook_class(h.rules | rules) if isinstance(h, RequestHook) else h for h in hooks]
    client.event_hooks = {**client.event_hooks, "request": hooks}
