"""The hook in mcp 1.x, which has no middleware: its low-level server's table of handlers."""

import functools
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from .._guard import guard
from .hooks import require, sdk_class
from .observer import Observer

Handler = Callable[[Any], Awaitable[Any]]

_observed: ContextVar[object] = ContextVar("agent_telemetry.mcp.request", default=None)


def hook(server: Any, observer: Observer) -> None:
    require(type(server.request_handlers) is dict, "Server.request_handlers")
    sdk_class("mcp.server.lowlevel.server", "Server", "request_context")
    sdk_class("mcp.shared.context", "RequestContext", "session", "request")
    sdk_class("mcp.server.session", "ServerSession", "client_params")
    server.request_handlers = ObservedHandlers(server, observer)


class ObservedHandlers(dict[type, Handler]):
    """Wraps a handler as the server looks it up, which covers those that are added later."""

    def __init__(self, server: Any, observer: Observer) -> None:
        super().__init__(server.request_handlers)
        self._server, self._observer = server, observer

    def get(self, kind: type, default: Any = None, /) -> Any:
        return functools.partial(self._serve, self[kind]) if kind in self else default

    async def _serve(self, handler: Handler, request: Any) -> Any:
        # The host may call a handler itself: outside any request, or from its own wrapper.
        context = self._context()
        if context is None or request is None or _observed.get() is context:
            return await handler(request)
        method, params = getattr(request, "method", None), getattr(request, "params", None)
        _observed.set(context)  # Each request has a task of its own, so this ends with it.
        return await self._observer.serve(context, method, params, handler, request)

    def _context(self) -> object:
        try:
            return self._server.request_context
        except LookupError:  # No request is being served.
            return None
        except Exception as fault:
            guard.absorb(fault)
            return None
