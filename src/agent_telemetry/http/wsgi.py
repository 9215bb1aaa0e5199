"""Middleware for WSGI applications, such as Flask's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .._callers.wire import DEFAULT_PREFIX
from ._server.counting import Counter
from ._server.observer import BaseCallerMiddleware, RequestObserver
from ._server.wsgi_request import Application, Environ, serve

__all__ = ["CallerMiddleware"]


class CallerMiddleware(BaseCallerMiddleware):
    """Binds each request's caller, names the caller on the active span, and counts the request.

    Args:
        app: The application to wrap. With Flask, that is `app.wsgi_app`.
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

    def __call__(self, environ: Environ, start_response: Callable[..., Any]) -> Iterable[bytes]:
        identity = self._observer.identify_cgi(environ)
        return serve(self.app, self._observer, identity, environ, start_response)
