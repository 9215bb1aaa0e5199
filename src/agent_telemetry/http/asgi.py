"""Middleware for ASGI applications, such as FastAPI's and Starlette's."""

from __future__ import annotations

from .._callers.wire import DEFAULT_PREFIX
from ._server.asgi_request import Application, Receive, Scope, Send, serve
from ._server.counting import Counter
from ._server.reception import Middleware, Reception

__all__ = ["CallerMiddleware"]


class CallerMiddleware(Middleware):
    """Binds each request's caller, names it on the active span, and feeds `counter`.

    Args:
        app: The application to wrap. `app.add_middleware` passes it for you.
        counter: Gets each finished request: a `RequestCounter`, a `RequestMetrics`, or your own.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Raises:
        TypeError: If `counter` has no `observe` method.
        ValueError: If `header_prefix` cannot start a header's name.
    """

    def __init__(
        self,
        app: Application,
        *,
        counter: Counter | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> None:
        self.app: Application = app
        self._reception = Reception(counter, header_prefix)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] in ("http", "websocket"):
            await serve(self.app, self._reception, scope, receive, send)
        else:
            await self.app(scope, receive, send)
