"""Hooks that pass each request of the official SDK's low-level server to an Observer.

mcp 2, on which fastmcp 4 is built, has a list of middleware, and we add to that list. mcp 1 has no
middleware, so we replace its table of handlers. Each hook checks the SDK's internals at set-up, so
that a changed SDK fails at once and not during a request.
"""

import functools
import importlib
import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from .._callers.caller import current_caller
from .._callers.labels import tag_span
from .._guard import guard
from ._observer import Handler, Observer, is_within_a_request

# The classes of middleware that open a request's span, in mcp 2 and in fastmcp.
_SPAN_OPENERS = ("OpenTelemetryMiddleware", "FastMCPServerMiddleware")
_SDK2_CONTEXT_FIELDS = ("method", "params", "request", "request_id", "session")

# In mcp 1, the context of the request that we are already observing.
_observed: ContextVar[object] = ContextVar("agent_telemetry.mcp.request", default=None)


def add_hook(server: Any, observer: Observer) -> None:
    """Make a low-level server pass each request through the Observer."""
    if _is_sdk1(server):
        _hook_sdk1(server, observer)
    else:
        _hook_sdk2(server, observer)


def remove_hook(server: Any) -> None:
    """Undo `add_hook`, and keep the handlers and middleware that the host has added since."""
    if _is_sdk1(server):
        server.request_handlers = dict(server.request_handlers.items())
    else:
        server.middleware[:] = [
            each for each in server.middleware if getattr(each, "__module__", "") != __name__
        ]


def require(condition: object, sdk_part: str) -> None:
    """Raise a RuntimeError that names a changed part of the SDK, unless the condition is true."""
    if not condition:
        raise RuntimeError(
            f"cannot instrument this MCP server: {sdk_part} is not as agent-telemetry knows it. "
            "Upgrade agent-telemetry, or use a release of the SDK that its docs/mcp.md lists"
        )


def _require_class(module: str, name: str, *members: str) -> Any:
    """Return a class of the SDK, or raise RuntimeError if the class or a member is missing."""
    try:
        found = getattr(importlib.import_module(module), name, None)
    except ImportError:
        found = None
    require(found, f"{module}.{name}")
    fields = getattr(found, "__dataclass_fields__", ())
    for member in members:
        require(member in fields or hasattr(found, member), f"{name}.{member}")
    return found


def _is_sdk1(server: object) -> bool:
    return hasattr(server, "request_handlers")


def _hook_sdk2(server: Any, observer: Observer) -> None:
    """Add two middlewares to a server of mcp 2: one binds the caller, and one tags the span."""
    require(isinstance(getattr(server, "middleware", None), list), "Server.middleware")
    protocol = _require_class("mcp.server.context", "ServerMiddleware")
    parameters = list(inspect.signature(protocol.__call__).parameters)
    require(parameters == ["self", "ctx", "call_next"], "ServerMiddleware's signature")
    _require_class("mcp.server.context", "ServerRequestContext", *_SDK2_CONTEXT_FIELDS)
    _require_class("mcp.server.session", "ServerSession", "client_params")

    # Neither middleware is async. Each returns the next step's awaitable, which saves a coroutine.
    def bind_caller(ctx: Any, call_next: Handler) -> Awaitable[Any]:
        method = None if ctx.request_id is None else ctx.method  # A notification calls no tool.
        return observer.serve(ctx, method, ctx.params, call_next, ctx)

    # `bind_caller` goes first, so that the host's middleware has the caller too, and so that we see
    # the outcome that the client gets. The SDK opens its span later, so tagging is a second step.
    chain: list[object] = []
    for middleware in server.middleware:
        opens_span = type(middleware).__name__ in _SPAN_OPENERS
        chain += [middleware, _name_caller_on_span] if opens_span else [middleware]
    server.middleware[:] = [bind_caller, *chain]


def _name_caller_on_span(ctx: Any, call_next: Handler) -> Awaitable[Any]:
    """A middleware that adds the caller to the span that the SDK has just opened for a request."""
    # fastmcp opens no span for a notification, so the current span would belong to something else.
    if ctx.request_id is not None and (caller := current_caller()) is not None:
        tag_span(caller)
    return call_next(ctx)


def _hook_sdk1(server: Any, observer: Observer) -> None:
    """Replace the table of handlers in a server of mcp 1 with a table that wraps each handler."""
    require(type(server.request_handlers) is dict, "Server.request_handlers")
    _require_class("mcp.server.lowlevel.server", "Server", "request_context")
    _require_class("mcp.shared.context", "RequestContext", "session")
    _require_class("mcp.server.session", "ServerSession", "client_params")
    is_recent = hasattr(server, "_tool_cache")  # This attribute came in mcp 1.10.
    table = ObservedHandlers if is_recent else EarlyObservedHandlers
    server.request_handlers = table(server, observer)


class ObservedHandlers(dict[type, Handler]):
    """A table of handlers for mcp 1, which wraps each handler when the server looks it up.

    Wrapping at that moment also covers the handlers that the host adds after `instrument`.
    """

    def __init__(self, server: Any, observer: Observer) -> None:
        super().__init__(server.request_handlers)
        self._server, self._observer = server, observer

    def get(self, kind: type, default: Any = None, /) -> Any:
        return self._wrapped(kind, is_within_a_request) if kind in self else default

    def _wrapped(self, kind: type, may_be_remote: Callable[[], bool]) -> Handler:
        """Return the handler for this kind of request, wrapped in `_serve`."""
        return functools.partial(self._serve, super().__getitem__(kind), may_be_remote)

    async def _serve(
        self, handler: Handler, may_be_remote: Callable[[], bool], request: Any
    ) -> Any:
        """Run a handler through the Observer, at most once for each request."""
        # The host may call a handler itself: outside any request, or from its own wrapper.
        context = self._request_context()
        if context is None or request is None or _observed.get() is context:
            return await handler(request)
        method, params = getattr(request, "method", None), getattr(request, "params", None)
        _observed.set(context)  # Each request runs in its own task, so no reset is needed.
        return await self._observer.serve(context, method, params, handler, request, may_be_remote)

    def _request_context(self) -> object:
        """Return the SDK's record of the current request, or None outside a request."""
        try:
            return self._server.request_context
        except LookupError:
            return None
        except Exception as error:
            guard.absorb(error, "finding an MCP request")
            return None


class EarlyObservedHandlers(ObservedHandlers):
    """The table of handlers for mcp before 1.10, where the server may look one up with `[]`.

    A release that uses `[]` does not tell a handler whether the request came over HTTP, so any
    client may be remote.
    """

    def __getitem__(self, kind: type, /) -> Handler:
        return self._wrapped(kind, may_be_remote=lambda: True)
