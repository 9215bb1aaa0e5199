"""Middleware for WSGI applications, such as Flask's."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from typing import Any

from .._callers.spans import tag_span
from .._guard import guard
from ._counting import Counter
from ._exchange import Chunks, Exchange, Stream
from ._serving import RequestReader
from ._wire import DEFAULT_PREFIX

__all__ = ["CallerMiddleware"]

Environ = dict[str, Any]
Application = Callable[[Environ, Any], Iterable[bytes]]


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
        self._reader = RequestReader(counter, header_prefix)

    def __call__(self, environ: Environ, start_response: Callable[..., Any]) -> Iterable[bytes]:
        headers, started = self._reader.identify_cgi(environ), time.perf_counter()
        tagged = tag_span(headers.caller)
        path = environ.get("PATH_INFO", "")  # A dispatcher changes it on the way in.
        template: str | None = None
        responded = False

        def count(status: int) -> None:
            if (counter := self._reader.counter) is not None:
                route = template if responded else _match_flask_rule(self.app, environ)
                method = environ.get("REQUEST_METHOD", "")
                counter.observe(method, route, path, headers.finished(started), status)

        def watch_start(status: str, *args: Any, **kwargs: Any) -> Any:
            nonlocal template, responded
            write = start_response(status, *args, **kwargs)
            # A bad status is the server's to report.
            with guard("following a response"), suppress(TypeError, ValueError):
                responded = True
                if not tagged:  # The span began inside this middleware.
                    tag_span(headers.caller)
                # Flask forgets its request once it has returned.
                if rule := getattr(environ.get("werkzeug.request"), "url_rule", None):
                    template = rule.rule
                exchange.status = int(status[:3])
            return write

        exchange = Exchange(headers, count)
        with _FileWatch(environ) as files, exchange:
            body = self.app(environ, watch_start)
        # These run no code of the application's, and a server has faster ways to send them.
        if type(body) in (list, tuple, bytes) or files.is_file(body):
            exchange.finish()
            return body
        return _wrap_body(body, exchange)


class _FileWatch:
    """Tells whether a body that was made inside the block is the server's `wsgi.file_wrapper`."""

    def __init__(self, environ: Environ) -> None:
        self._environ = environ
        self._wrapper: Any = environ.get("wsgi.file_wrapper")
        # uWSGI's wrapper is no class but a function, whose result it knows again by identity.
        self._is_function = callable(self._wrapper) and not isinstance(self._wrapper, type)
        self._results: list[object] = []

    def __enter__(self) -> _FileWatch:
        if self._is_function:
            self._environ["wsgi.file_wrapper"] = self._wrap
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_function:
            self._environ["wsgi.file_wrapper"] = self._wrapper

    def _wrap(self, *args: Any, **kwargs: Any) -> object:
        self._results.append(self._wrapper(*args, **kwargs))
        return self._results[-1]

    def is_file(self, body: object) -> bool:
        if isinstance(self._wrapper, type):
            return isinstance(body, self._wrapper)
        return any(body is result for result in self._results)


def _match_flask_rule(app: Any, environ: Environ) -> str | None:
    """For an exception that Flask let through, so that no response was started."""
    with suppress(Exception):  # Not Flask, or no such route.
        url_map = getattr(app, "__self__", app).url_map
        return str(url_map.bind_to_environ(environ).match(return_rule=True)[0].rule)
    return None


def _wrap_body(body: Iterable[bytes], exchange: Exchange) -> Iterable[bytes]:
    """Servers and middleware choose their way by a body's methods, so ours has the same ones."""
    if isinstance(body, Sized):
        return _SizedBody(body, exchange)
    return (_IteratorBody if isinstance(body, Iterator) else _Body)(body, exchange)


class _Body(Stream):
    def __iter__(self) -> Iterator[bytes]:
        with self._exchange:
            return Chunks(iter(self._chunks), self._exchange)


class _SizedBody(_Body):
    def __len__(self) -> int:
        return len(self._chunks)


class _IteratorBody(_Body, Chunks):
    """A body that is its own iterator, as a generator is."""
