"""Middleware for ASGI applications, such as FastAPI's and Starlette's."""

from __future__ import annotations

from collections.abc import Sequence

from .._callers.wire import DEFAULT_PREFIX
from ._server.asgi_request import Application, Receive, Scope, Send, serve
from ._server.counting import Counter
from ._server.observer import BaseCallerMiddleware, RequestObserver

__all__ = ["CallerMiddleware"]


class CallerMiddleware(BaseCallerMiddleware):
    """Binds each request's caller, names the caller on the active span, and counts the request.

    Args:
        app: The application to wrap. `app.add_middleware` passes it for you.
        counter: A `RequestCounter`, a `RequestMetrics`, a counter of your own, or a list of
            counters. Each counter gets a `ServedRequest` for every finished request.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Raises:
        TypeError: If a counter has no `observe(request)` method.
        ValueError: If `header_prefix` cannot start a header's name.
    """

    def __init__(
        self,
        app: Application,
        *,
        counter: Counter | Sequence[Counter] | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> None:
        self.app: Application = app
        self._observer = RequestObserver(counter, header_prefix)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] in ("http", "websocket"):
            identity = self._observer.identify_asgi(scope.get("headers", ()))
            await serve(self.app, self._observer, identity, scope, receive, send)
        else:
            await self.app(scope, receive, send)
