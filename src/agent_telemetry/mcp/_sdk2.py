"""The hook in mcp 2.x, and so in fastmcp 4: its low-level server's list of middleware."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from .._callers.caller import current_caller
from .._callers.labels import tag_span
from ._hooks import require, sdk_class
from ._observer import Observer

CallNext = Callable[[Any], Awaitable[Any]]

_SPAN_OPENERS = ("OpenTelemetryMiddleware", "FastMCPServerMiddleware")
_CONTEXT_FIELDS = ("method", "params", "request", "request_id", "session")


def hook(server: Any, observer: Observer) -> None:
    require(isinstance(getattr(server, "middleware", None), list), "Server.middleware")
    protocol = sdk_class("mcp.server.context", "ServerMiddleware")
    parameters = list(inspect.signature(protocol.__call__).parameters)
    require(parameters == ["self", "ctx", "call_next"], "ServerMiddleware's signature")
    sdk_class("mcp.server.context", "ServerRequestContext", *_CONTEXT_FIELDS)
    sdk_class("mcp.server.session", "ServerSession", "client_params")

    # Both of our middlewares hand on the next one's awaitable, which saves a coroutine each.
    def bind_caller(ctx: Any, call_next: CallNext) -> Awaitable[Any]:
        method = None if ctx.request_id is None else ctx.method  # A notification calls no tool.
        return observer.serve(ctx, method, ctx.params, call_next, ctx)

    # The caller is bound outermost, so that the host's middleware has it too, and so that we see
    # the outcome that the client gets. The SDK's span exists only further in.
    chain: list[object] = []
    for middleware in server.middleware:
        opens_span = type(middleware).__name__ in _SPAN_OPENERS
        chain += [middleware, _name_caller_on_span] if opens_span else [middleware]
    server.middleware[:] = [bind_caller, *chain]


def _name_caller_on_span(ctx: Any, call_next: CallNext) -> Awaitable[Any]:
    # fastmcp opens no span for a notification, and the one around it is not this caller's.
    if ctx.request_id is not None and (caller := current_caller()) is not None:
        tag_span(caller)
    return call_next(ctx)
