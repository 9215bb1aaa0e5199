"""Patching httpx and requests, so that every client forwards the caller to the listed hosts.

The headers go on a copy of the request, just before it is sent. Two callers can therefore send one
request at once, and a redirect or a retry starts without our headers. `Session.send` is not
wrapped, because OpenTelemetry can remove its own wrapper only while that wrapper is the outermost.

Redirects are patched too, in urllib as well. If the program itself passes `caller_headers()`, the
host that it addressed gets them, but a redirect to an unlisted host does not.
"""

import inspect
import os
from functools import partial
from types import ModuleType
from typing import Any

from .._callers.wire import DEFAULT_PREFIX
from .._detection import state
from .._guard import debug, guard
from ..http._client.header_edits import Lines, apply_edits, read_lines
from ..http._client.hosts import HostRules, Rule, address_of, parse_hosts
from ..http._client.httpx_hooks import is_instrumented_client
from ..http._client.requests_session import is_from_instrumented_session, is_instrumented_session
from ..http._client.stamped_copy import StampedCopy, copy_of
from ..http._client.stamping import manual_headers, prefixes_in
from .patching import Method, patch_on_import

_HOSTS = "AGENT_TELEMETRY_FORWARD_HOSTS"
_FORWARD = Rule(DEFAULT_PREFIX, "ai-agent", forward=True, conversation=True)
_DOING = "following a redirect"
# A request that was redirected to an unlisted host has this attribute, with the headers it lost.
_WITHHELD = "_agent_telemetry_withheld"

# The private methods of httpx that we wrap: their parameters, and whether each is a coroutine.
_KNOWN_HTTPX = {
    ("Client", "_send_single_request"): (["self", "request"], False),
    ("AsyncClient", "_send_single_request"): (["self", "request"], True),
    ("Client", "_build_redirect_request"): (["self", "request", "response"], False),
    ("AsyncClient", "_build_redirect_request"): (["self", "request", "response"], False),
}


def install() -> None:
    """Patch the client libraries, if AGENT_TELEMETRY_FORWARD_HOSTS lists any hosts."""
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
        patch("Client._send_single_request", partial(_wrap_httpx_send, rules))
        patch("AsyncClient._send_single_request", partial(_wrap_httpx_async_send, rules))
        patch("Client._build_redirect_request", partial(_wrap_httpx_redirect, rules))
        patch("AsyncClient._build_redirect_request", partial(_wrap_httpx_redirect, rules))
    patch_on_import("requests.adapters", "HTTPAdapter.send", partial(_wrap_requests_send, rules))
    # Programs often replace `rebuild_auth`, which is the other method that sees each redirect.
    patch_on_import(
        "requests.sessions",
        "SessionRedirectMixin.rebuild_method",
        partial(_wrap_requests_redirect, rules),
    )
    patch = partial(patch_on_import, "urllib.request")
    patch("HTTPRedirectHandler.redirect_request", partial(_wrap_urllib_redirect, rules))
    patch("AbstractHTTPHandler.do_open", partial(_wrap_urllib_open, rules))


def _is_known_httpx(module: ModuleType) -> bool:
    """Tell whether the private httpx methods that we wrap have the signatures that we expect."""
    for (class_name, method_name), shape in _KNOWN_HTTPX.items():
        method = getattr(getattr(module, class_name, None), method_name, None)
        if method is None or _shape_of(method) != shape:
            debug(f"patching {module.__name__}", "this release is unknown, so it forwards nothing")
            return False
    return True


def _shape_of(method: Method) -> tuple[list[str], bool]:
    """Return a method's parameter names, and whether the method is a coroutine function."""
    is_coroutine = inspect.iscoroutinefunction(inspect.unwrap(method))
    return list(inspect.signature(method).parameters), is_coroutine


def _wrap_httpx_send(rules: HostRules, send: Method) -> Method:
    """Wrap the method that sends one httpx request, so that it sends a copy with our headers."""

    def forward(self: Any, request: Any) -> Any:
        if is_instrumented_client(self):
            return send(self, request)
        with StampedCopy(request, rules) as copy:
            return copy.answered(send(self, copy.request))

    return forward


def _wrap_httpx_async_send(rules: HostRules, send: Method) -> Method:
    """Wrap the async method that sends one httpx request, so that it sends a stamped copy."""

    async def forward(self: Any, request: Any) -> Any:
        if is_instrumented_client(self):
            return await send(self, request)
        with StampedCopy(request, rules) as copy:
            return copy.answered(await send(self, copy.request))

    return forward


def _wrap_requests_send(rules: HostRules, send: Method) -> Method:
    """Wrap `HTTPAdapter.send` of requests, so that it sends a copy with our headers."""

    def forward(self: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if is_from_instrumented_session(request):
            return send(self, request, *arguments, **options)
        with StampedCopy(request, rules) as copy:
            return copy.answered(send(self, copy.request, *arguments, **options))

    return forward


def _wrap_httpx_redirect(rules: HostRules, build: Method) -> Method:
    """Wrap the httpx method that builds a redirect, to keep caller headers from unlisted hosts."""

    def build_redirect(self: Any, request: Any, response: Any) -> Any:
        redirect = build(self, request, response)
        with guard(_DOING):
            if not is_instrumented_client(self):
                _confine_to_listed_hosts(rules, request, redirect)
        return redirect

    return build_redirect


def _wrap_requests_redirect(rules: HostRules, rebuild: Method) -> Method:
    """Wrap the redirect step of requests, to keep caller headers from unlisted hosts."""

    def rebuild_method(self: Any, prepared_request: Any, response: Any) -> Any:
        with guard(_DOING):
            if not is_instrumented_session(self):
                _confine_to_listed_hosts(rules, response.request, prepared_request)
        return rebuild(self, prepared_request, response)

    return rebuild_method


def _wrap_urllib_redirect(rules: HostRules, build: Method) -> Method:
    """Wrap the urllib method that builds a redirect, to keep caller headers from unlisted hosts."""

    def redirect_request(self: Any, req: Any, *arguments: Any, **options: Any) -> Any:
        redirect = build(self, req, *arguments, **options)
        with guard(_DOING):
            if redirect is not None and not _is_in_instrumented_opener(self):
                _confine_to_listed_hosts(rules, req, redirect, "full_url")
        return redirect

    return redirect_request


def _wrap_urllib_open(rules: HostRules, do_open: Method) -> Method:
    """Wrap urllib's `do_open`, to remove caller headers that must not leave.

    An opener adds its default headers again after each redirect, so they have to be removed just
    before sending. Under `DO_NOT_TRACK` they are removed for a listed host too.
    """

    def open_request(self: Any, http_class: Any, req: Any, **options: Any) -> Any:
        with guard(_DOING):
            is_opted_out = state.current().do_not_track and rules.rule_for(req.full_url)
            if (is_opted_out or hasattr(req, _WITHHELD)) and not _is_in_instrumented_opener(self):
                req = copy_of(req)
                req.unredirected_hdrs = dict(req.unredirected_hdrs)
                _pop_manual_headers(req.headers)
                _pop_manual_headers(req.unredirected_hdrs)
        return do_open(self, http_class, req, **options)

    return open_request


def _is_in_instrumented_opener(handler: Any) -> bool:
    """Tell whether a urllib handler belongs to an opener that was given to `instrument`."""
    from ..http._client.urllib_opener import IdentityHandler  # Late, as it loads urllib.request.

    handlers = getattr(getattr(handler, "parent", None), "handlers", ())
    return any(isinstance(each, IdentityHandler) for each in handlers)


def _confine_to_listed_hosts(
    rules: HostRules, request: Any, redirect: Any, url_attribute: str = "url"
) -> None:
    """Take caller headers off a redirect to an unlisted host, or restore them for a listed one."""
    source, target = getattr(request, url_attribute), getattr(redirect, url_attribute)
    withheld: Lines = getattr(request, _WITHHELD, {})
    if rules.rule_for(target):
        apply_edits(redirect.headers, withheld)
    elif hasattr(request, _WITHHELD) or address_of(target) != address_of(source):
        setattr(redirect, _WITHHELD, withheld | _pop_manual_headers(redirect.headers))


def _pop_manual_headers(headers: Any) -> Lines:
    """Remove and return the headers that the program took from `caller_headers()`."""
    lines = read_lines(headers)
    manual = manual_headers(lines, prefixes_in(lines))
    apply_edits(headers, {name: [] for name in manual})
    return manual
