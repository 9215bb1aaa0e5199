"""Forwarding the caller from every httpx and requests client, to the listed hosts.

The headers go on a copy of the request, just before it is sent. So two callers can send one request
at once, and a redirect or a retry starts from a request without them. `Session.send` is not
wrapped, because OpenTelemetry can remove its own wrapper only while that is the outermost.
"""

import inspect
import os
from functools import partial
from types import ModuleType
from typing import Any

from .._callers.wire import DEFAULT_PREFIX
from .._guard import debug
from ..http._client.hosts import HostRules, Rule, parse_hosts
from ..http._client.httpx_hooks import is_instrumented_client
from ..http._client.requests_session import is_from_instrumented_session
from ..http._client.stamped_copy import StampedCopy
from . import redirects
from .patching import Method, patch_on_import

_HOSTS = "AGENT_TELEMETRY_FORWARD_HOSTS"
_FORWARD = Rule(DEFAULT_PREFIX, "ai-agent", forward=True, conversation=True)

# The private methods of httpx that we wrap: their parameters, and whether each is a coroutine.
_KNOWN_HTTPX = {
    ("Client", "_send_single_request"): (["self", "request"], False),
    ("AsyncClient", "_send_single_request"): (["self", "request"], True),
    ("Client", "_build_redirect_request"): (["self", "request", "response"], False),
    ("AsyncClient", "_build_redirect_request"): (["self", "request", "response"], False),
}


def install() -> None:
    hosts = [host for each in os.environ.get(_HOSTS, "").split(",") if (host := each.strip())]
    if not hosts:
        return
    try:
        rules = HostRules(dict.fromkeys(parse_hosts(hosts), _FORWARD))
    except ValueError:
        debug(f"reading {_HOSTS}", "each must be `host` or `host:port`, so nothing is forwarded")
        return
    for module in ("httpx", "httpx2"):
        patch = partial(patch_on_import, module, only_if=_is_known_httpx)
        patch("Client._send_single_request", partial(_httpx, rules))
        patch("AsyncClient._send_single_request", partial(_httpx_async, rules))
        patch("Client._build_redirect_request", partial(redirects.of_httpx, rules))
        patch("AsyncClient._build_redirect_request", partial(redirects.of_httpx, rules))
    patch_on_import("requests.adapters", "HTTPAdapter.send", partial(_adapter, rules))
    # Programs often replace `rebuild_auth`, which is the other method that sees each redirect.
    patch_on_import(
        "requests.sessions",
        "SessionRedirectMixin.rebuild_method",
        partial(redirects.of_requests, rules),
    )
    patch = partial(patch_on_import, "urllib.request")
    patch("HTTPRedirectHandler.redirect_request", partial(redirects.of_urllib, rules))
    patch("AbstractHTTPHandler.do_open", partial(redirects.opened_by_urllib, rules))


def _is_known_httpx(module: ModuleType) -> bool:
    for (class_name, method_name), shape in _KNOWN_HTTPX.items():
        method = getattr(getattr(module, class_name, None), method_name, None)
        if method is None or _shape_of(method) != shape:
            debug(f"patching {module.__name__}", "this release is unknown, so it forwards nothing")
            return False
    return True


def _shape_of(method: Method) -> tuple[list[str], bool]:
    is_coroutine = inspect.iscoroutinefunction(inspect.unwrap(method))
    return list(inspect.signature(method).parameters), is_coroutine


def _httpx(rules: HostRules, send: Method) -> Method:
    def forward(self: Any, request: Any) -> Any:
        if is_instrumented_client(self):
            return send(self, request)
        with StampedCopy(request, rules) as copy:
            return copy.answered(send(self, copy.request))

    return forward


def _httpx_async(rules: HostRules, send: Method) -> Method:
    async def forward(self: Any, request: Any) -> Any:
        if is_instrumented_client(self):
            return await send(self, request)
        with StampedCopy(request, rules) as copy:
            return copy.answered(await send(self, copy.request))

    return forward


def _adapter(rules: HostRules, send: Method) -> Method:
    def forward(self: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if is_from_instrumented_session(request):
            return send(self, request, *arguments, **options)
        with StampedCopy(request, rules) as copy:
            return copy.answered(send(self, copy.request, *arguments, **options))

    return forward
