"""Deciding who names a request's caller: one of our hooks, or the program's own middleware.

One request can pass several hooks, because an application can mount another. The first hook takes
ownership of the request, and says so in the request's scope or environ for later hooks to see. The
program's own `CallerMiddleware` always takes ownership, since it may have another header prefix.
"""

from __future__ import annotations

from collections.abc import MutableMapping
from contextvars import ContextVar
from typing import Any, cast

from opentelemetry.trace import get_current_span

from .._callers.caller import Caller, serving
from .._callers.labels import span_attributes
from .._callers.wire import DEFAULT_PREFIX
from .._guard import guard
from ..http._server.observer import RequestIdentity, RequestObserver
from .patching import Method, patch_on_import

Request = MutableMapping[str, Any]  # An ASGI scope, a WSGI environ, or Django's `META`.

# This key holds a hook's ProvisionalIdentity, or the RequestObserver of the program's middleware.
OWNER_KEY = "agent_telemetry.owner"
HOOK_OBSERVER = RequestObserver(None, DEFAULT_PREFIX)  # Our hooks count nothing.
_MAX_SPANS = 32  # A middleware comes early in a request, and a websocket may open spans for ever.

# The observer of the program's ASGI middleware, while that middleware serves a request. A bridge
# from ASGI to WSGI drops OWNER_KEY but keeps the context. Other requests can inherit the context
# too, so a hook uses this observer only to read its own request with the right header prefix.
_outer_observer = ContextVar("agent_telemetry.observer", default=HOOK_OBSERVER)


class ProvisionalIdentity(RequestIdentity):
    """The caller that a hook found, which the program's own middleware may overrule later.

    Each request has its own ProvisionalIdentity, so `overrule` affects no other request.
    """

    def __init__(self, observer: RequestObserver, identity: RequestIdentity) -> None:
        super().__init__(identity.caller(), identity.classification, identity.values)
        self._observer = observer
        self._spans: list[Any] = []

    def is_for(self, environ: Request) -> bool:
        """Tell whether a WSGI request is this same request, after a bridge from ASGI.

        If the headers differ, it is a new request that the program made while serving this one.
        """
        return self._observer.identify_cgi(environ).values == self.values

    def note_span(self, span: object) -> None:
        """Remember a span that names this caller, so that `overrule` can correct the span."""
        if len(self._spans) < _MAX_SPANS:
            self._spans.append(span)

    def overrule(self, caller: Caller) -> None:
        """Replace the caller, in this binding and on the spans that are still open."""
        earlier, better = span_attributes(self.caller()), span_attributes(caller)
        self.replace(caller)
        for span in self._spans:
            if span.is_recording():
                span.set_attributes(better)
                for key in earlier.keys() - better.keys():
                    # OpenTelemetry has no public way to take an attribute back.
                    getattr(span, "_attributes", {}).pop(key, None)


def own_provisionally(request: Request, environ: Request | None = None) -> ProvisionalIdentity:
    """Make a hook the owner of a request, and return the caller's identity.

    The headers are read from `environ`. With no `environ`, the request is an ASGI scope.
    """
    observer = _outer_observer.get()
    if environ is None:
        found = observer.identify_asgi(request.get("headers", ()))
    else:
        found = observer.identify_cgi(environ)
    request[OWNER_KEY] = identity = ProvisionalIdentity(observer, found)
    identity.note_span(get_current_span())
    return identity


def scope_or_meta(django_request: Any) -> Request:
    """Return the mapping that holds a Django request's owner.

    Under ASGI that is the scope, because a middleware around Django cannot see `META`.
    """
    return cast(Request, getattr(django_request, "scope", django_request.META))


def install() -> None:
    """Patch each `CallerMiddleware` to take ownership of its requests.

    With a patch, a program that does not set AGENT_TELEMETRY_CALLERS pays nothing for ownership.
    """
    for module, wrap in {"asgi": _wrap_asgi, "wsgi": _wrap_wsgi, "django": _wrap_django}.items():
        patch_on_import(f"agent_telemetry.http.{module}", "CallerMiddleware.__call__", wrap)


def _own_for_good(request: Request, observer: RequestObserver, identity: RequestIdentity) -> None:
    """Make the program's middleware the owner of a request, and overrule any earlier hook."""
    earlier, request[OWNER_KEY] = request.get(OWNER_KEY), observer
    if earlier is None and "wsgi.version" in request:  # A bridge may have dropped OWNER_KEY.
        bound = serving.get()
        if isinstance(bound, ProvisionalIdentity) and bound.is_for(request):
            earlier = bound
    if isinstance(earlier, ProvisionalIdentity):
        earlier.overrule(identity.caller())


def _wrap_asgi(call: Method) -> Method:
    """Wrap the ASGI middleware's `__call__` so that the middleware owns each request."""

    async def owning(self: Any, scope: Any, receive: Any, send: Any) -> None:
        with guard("taking ownership of a request"):
            if scope["type"] in ("http", "websocket"):
                identity = self._observer.identify_asgi(scope.get("headers", ()))
                _own_for_good(scope, self._observer, identity)
        earlier = _outer_observer.get()
        _outer_observer.set(self._observer)
        try:
            await call(self, scope, receive, send)
        finally:
            # `reset` would raise if the garbage collector closed this coroutine.
            _outer_observer.set(earlier)

    return owning


def _wrap_wsgi(call: Method) -> Method:
    """Wrap the WSGI middleware's `__call__` so that the middleware owns each request."""

    def owning(self: Any, environ: Any, start_response: Any) -> Any:
        with guard("taking ownership of a request"):
            _own_for_good(environ, self._observer, self._observer.identify_cgi(environ))
        return call(self, environ, start_response)

    return owning


def _wrap_django(call: Method) -> Method:
    """Wrap the Django middleware's `__call__` so that the middleware owns each request."""

    def owning(self: Any, request: Any) -> Any:
        with guard("taking ownership of a request"):
            identity = self._observer.identify_cgi(request.META)
            _own_for_good(scope_or_meta(request), self._observer, identity)
        return call(self, request)

    return owning
