"""Keeping the `caller_headers()` that a program passes from following a redirect to other hosts.

A host that the program itself addressed gets what the program sent, listed or not.
"""

from typing import Any

from .._detection import state
from .._guard import guard
from ..http._client.header_edits import Lines, apply_edits, read_lines
from ..http._client.hosts import HostRules, address_of
from ..http._client.httpx_hooks import is_instrumented_client
from ..http._client.requests_session import is_instrumented_session
from ..http._client.stamped_copy import copy_of
from ..http._client.stamping import passed_by_hand, prefixes_in
from .patching import Method

_DOING = "following a redirect"
# A request that was redirected to an unlisted host has this attribute, with the headers it lost.
_WITHHELD = "_agent_telemetry_withheld"


def of_httpx(rules: HostRules, build: Method) -> Method:
    def build_redirect(self: Any, request: Any, response: Any) -> Any:
        redirect = build(self, request, response)
        with guard(_DOING):
            if not is_instrumented_client(self):
                _confine(rules, request, redirect)
        return redirect

    return build_redirect


def of_requests(rules: HostRules, rebuild: Method) -> Method:
    def rebuild_method(self: Any, prepared_request: Any, response: Any) -> Any:
        with guard(_DOING):
            if not is_instrumented_session(self):
                _confine(rules, response.request, prepared_request)
        return rebuild(self, prepared_request, response)

    return rebuild_method


def of_urllib(rules: HostRules, build: Method) -> Method:
    def redirect_request(self: Any, req: Any, *arguments: Any, **options: Any) -> Any:
        redirect = build(self, req, *arguments, **options)
        with guard(_DOING):
            if redirect is not None and not _is_in_instrumented_opener(self):
                _confine(rules, req, redirect, "full_url")
        return redirect

    return redirect_request


def opened_by_urllib(rules: HostRules, do_open: Method) -> Method:
    """An opener adds its own headers again after each redirect, so they come off at the end."""

    def open_request(self: Any, http_class: Any, req: Any, **options: Any) -> Any:
        with guard(_DOING):
            is_opted_out = state.current().do_not_track and rules.rule_for(req.full_url)
            if (is_opted_out or hasattr(req, _WITHHELD)) and not _is_in_instrumented_opener(self):
                req = copy_of(req)
                req.unredirected_hdrs = dict(req.unredirected_hdrs)
                _take_off(req.headers)
                _take_off(req.unredirected_hdrs)
        return do_open(self, http_class, req, **options)

    return open_request


def _is_in_instrumented_opener(handler: Any) -> bool:
    from ..http._client.urllib_opener import IdentityHandler  # urllib.request is loaded by now.

    handlers = getattr(getattr(handler, "parent", None), "handlers", ())
    return any(isinstance(each, IdentityHandler) for each in handlers)


def _confine(rules: HostRules, request: Any, redirect: Any, url_attribute: str = "url") -> None:
    """Take the headers off for an unlisted host, and put them back for a listed one."""
    source, target = getattr(request, url_attribute), getattr(redirect, url_attribute)
    withheld: Lines = getattr(request, _WITHHELD, {})
    if rules.rule_for(target):
        apply_edits(redirect.headers, withheld)
    elif hasattr(request, _WITHHELD) or address_of(target) != address_of(source):
        setattr(redirect, _WITHHELD, withheld | _take_off(redirect.headers))


def _take_off(headers: Any) -> Lines:
    lines = read_lines(headers)
    by_hand = passed_by_hand(lines, prefixes_in(lines))
    apply_edits(headers, {name: [] for name in by_hand})
    return by_hand
