"""Middleware for WSGI applications, such as Flask's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .._callers.wire import DEFAULT_PREFIX
from ._server.counting import Counter
from ._server.reception import Middleware, Reception
from ._server.wsgi_request import Application, Environ, serve

__all__ = ["CallerMiddleware"]


class CallerMiddleware(Middleware):
    """Binds each request's caller, names it on the active span, and feeds `counter`.

    Args:
        app: The application to wrap. With Flask, that is `app.wsgi_app`.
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

    def __call__(self, environ: Environ, start_response: Callable[..., Any]) -> Iterable[bytes]:
        return serve(self.app, self._reception, environ, start_response)
