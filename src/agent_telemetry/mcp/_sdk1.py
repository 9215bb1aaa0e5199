"""The hook in mcp 1.x, which has no middleware: its low-level server's table of handlers."""

import functools
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from .._guard import guard
from ._hooks import require, sdk_class
from ._observer import Observer
from ._relays import is_within_a_request

Handler = Callable[[Any], Awaitable[Any]]

_observed: ContextVar[object] = ContextVar("agent_telemetry.mcp.request", default=None)


def hook(server: Any, observer: Observer) -> None:
    require(type(server.request_handlers) is dict, "Server.request_handlers")
    sdk_class("mcp.server.lowlevel.server", "Server", "request_context")
    sdk_class("mcp.shared.context", "RequestContext", "session")
    sdk_class("mcp.server.session", "ServerSession", "client_params")
    is_recent = hasattr(server, "_tool_cache")  # From mcp 1.10.
    table = ObservedHandlers if is_recent else EarlyObservedHandlers
    server.request_handlers = table(server, observer)


class ObservedHandlers(dict[type, Handler]):
    """Wraps a handler as the server looks it up, which covers those that are added later."""

    def __init__(self, server: Any, observer: Observer) -> None:
        super().__init__(server.request_handlers)
        self._server, self._observer = server, observer

    def get(self, kind: type, default: Any = None, /) -> Any:
        return self._wrapped(kind, is_within_a_request) if kind in self else default

    def _wrapped(self, kind: type, may_be_remote: Callable[[], bool]) -> Handler:
        return functools.partial(self._serve, super().__getitem__(kind), may_be_remote)

    async def _serve(
        self, handler: Handler, may_be_remote: Callable[[], bool], request: Any
    ) -> Any:
        # The host may call a handler itself: outside any request, or from its own wrapper.
        context = self._context()
        if context is None or request is None or _observed.get() is context:
            return await handler(request)
        method, params = getattr(request, "method", None), getattr(request, "params", None)
        _observed.set(context)  # Each request has a task of its own, so this ends with it.
        return await self._observer.serve(context, method, params, handler, request, may_be_remote)

    def _context(self) -> object:
        try:
            return self._server.request_context
        except LookupError:  # No request is being served.
            return None
        except Exception as fault:
            guard.absorb(fault, "finding an MCP request")
            return None


class EarlyObservedHandlers(ObservedHandlers):
    """Early releases index the table, and do not tell a handler that it was called over HTTP."""

    def __getitem__(self, kind: type, /) -> Handler:
        return self._wrapped(kind, may_be_remote=lambda: True)
