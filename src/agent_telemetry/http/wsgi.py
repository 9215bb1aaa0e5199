"""Middleware for WSGI applications, such as Flask's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

from .._caller import leave_note, serving
from .._detection import guard
from ._serving import Counter, Reception, tag_span
from ._wire import DEFAULT_PREFIX

__all__ = ["CallerMiddleware"]

T = TypeVar("T")
Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


class CallerMiddleware:
    """Binds each request's caller, names it on the active span, and feeds `counter`."""

    def __init__(
        self,
        app: Application,
        *,
        counter: Counter | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> None:
        self.app = app
        self._reception = Reception(counter, header_prefix)

    def __call__(
        self, environ: dict[str, Any], start_response: Callable[..., Any]
    ) -> Iterable[bytes]:
        exchange = _Exchange(self, environ, start_response)
        body = exchange.run(self.app, environ, exchange.start_response)
        # These run no code of the application's, and a server has faster ways to send them.
        if type(body) in (list, tuple, environ.get("wsgi.file_wrapper")):
            exchange.finish()
            return body
        return _Body(body, exchange)


class _Exchange:
    """One request, from the call to the last chunk. All of it runs in one saved Context."""

    def __init__(
        self,
        middleware: CallerMiddleware,
        environ: dict[str, Any],
        start_response: Callable[..., Any],
    ) -> None:
        self._app, self._counter = middleware.app, middleware._reception.counter
        self._environ, self._start_response = environ, start_response
        self._path = environ.get("PATH_INFO", "")  # A dispatcher changes it on the way in.
        self._visit = middleware._reception.identify_cgi(environ)
        self._tagged = tag_span(self._visit.caller)
        self._template: str | None = None
        self._status = 500
        self._context = copy_context()
        self._context.run(serving.set, self._visit.caller)

    def run(self, step: Callable[..., T], *args: object) -> T:
        try:
            return self._context.run(step, *args)
        except Exception as error:
            leave_note(error, self._visit.caller)  # The server logs it outside the Context.
            self._status = 500
            self._template = self._template or self._match_flask_rule()
            self.finish()
            raise

    def start_response(self, status: str, *args: Any, **kwargs: Any) -> Any:
        with guard:
            self._status = int(status[:3])
            if not self._tagged:  # The span began inside this middleware.
                tag_span(self._visit.caller)
            # Flask forgets its request once it has returned.
            if rule := getattr(self._environ.get("werkzeug.request"), "url_rule", None):
                self._template = rule.rule
        return self._start_response(status, *args, **kwargs)

    def finish(self) -> None:
        counter, self._counter = self._counter, None  # Once, though `close` follows an error.
        if counter is not None:
            with guard:
                method = self._environ.get("REQUEST_METHOD", "")
                counter.observe(method, self._template, self._path, self._visit, self._status)

    def _match_flask_rule(self) -> str | None:
        """For an exception that Flask let through, so that no response was started."""
        with suppress(Exception):  # Not Flask, or no such route.
            url_map = getattr(self._app, "__self__", self._app).url_map  # type: ignore[union-attr]
            return str(url_map.bind_to_environ(self._environ).match(return_rule=True)[0].rule)
        return None


class _Body:
    def __init__(self, body: Iterable[bytes], exchange: _Exchange) -> None:
        self._body, self._exchange = body, exchange

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._exchange.run(iter, self._body)
        while (chunk := self._exchange.run(next, chunks, None)) is not None:
            yield chunk
        self._exchange.finish()

    def close(self) -> None:
        if close := getattr(self._body, "close", None):
            self._exchange.run(close)
        self._exchange.finish()
