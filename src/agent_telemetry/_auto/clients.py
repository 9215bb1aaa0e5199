"""Forwarding the caller from every httpx and requests client, to the listed hosts.

The headers go on a copy of the request, just before it is sent. So a redirect or a retry starts
from a request without them, and one to any other host is not touched at all.
"""

import os
from contextvars import ContextVar
from functools import partial
from typing import Any

from .._callers.wire import DEFAULT_PREFIX
from .._guard import guard, tell
from ..http._client.hosts import HostRules, Rule, parse_hosts
from ..http._client.httpx_hooks import is_instrumented_client
from ..http._client.requests_session import is_instrumented_session
from .patching import Method, patch_on_import

_HOSTS = "AGENT_TELEMETRY_FORWARD_HOSTS"
_FORWARD = Rule(DEFAULT_PREFIX, "ai-agent", forward=True, conversation=True)

# An adapter of requests does not know its session.
_in_own_session = ContextVar("agent_telemetry.in_own_session", default=False)


def install() -> None:
    hosts = [host for each in os.environ.get(_HOSTS, "").split(",") if (host := each.strip())]
    if not hosts:
        return
    try:
        rules = HostRules(dict.fromkeys(parse_hosts(hosts), _FORWARD))
    except ValueError:
        tell(f"reading {_HOSTS}", "each must be `host` or `host:port`, so nothing is forwarded")
        return
    for module in ("httpx", "httpx2"):
        patch_on_import(module, "Client._send_single_request", partial(_httpx, rules))
        patch_on_import(module, "AsyncClient._send_single_request", partial(_httpx_async, rules))
    patch_on_import("requests.sessions", "Session.send", _session)
    patch_on_import("requests.adapters", "HTTPAdapter.send", partial(_adapter, rules))


def _httpx(rules: HostRules, send: Method) -> Method:
    def forward(self: Any, request: Any) -> Any:
        sent = request if is_instrumented_client(self) else _stamped(request, rules)
        return _as_answer_to(request, sent, send(self, sent))

    return forward


def _httpx_async(rules: HostRules, send: Method) -> Method:
    async def forward(self: Any, request: Any) -> Any:
        sent = request if is_instrumented_client(self) else _stamped(request, rules)
        return _as_answer_to(request, sent, await send(self, sent))

    return forward


def _session(send: Method) -> Method:
    def note_session(self: Any, /, *arguments: Any, **options: Any) -> Any:
        token = _in_own_session.set(is_instrumented_session(self))
        try:
            return send(self, *arguments, **options)
        finally:
            _in_own_session.reset(token)

    return note_session


def _adapter(rules: HostRules, send: Method) -> Method:
    def forward(self: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        sent = request if _in_own_session.get() else _stamped(request, rules)
        return _as_answer_to(request, sent, send(self, sent, *arguments, **options))

    return forward


def _stamped(request: Any, rules: HostRules) -> Any:
    with guard("forwarding a caller"):
        if rules._rule_for(str(request.url)):
            twin = object.__new__(type(request))  # `copy` would drop the body of httpx's.
            vars(twin).update(vars(request), headers=request.headers.copy())
            rules.stamp(twin.url, twin.headers)
            return twin
    return request


def _as_answer_to(request: Any, sent: Any, response: Any) -> Any:
    if sent is not request:
        with guard("forwarding a caller"):
            response.request = request
    return response
