"""Serving one request to a WSGI application."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from typing import Any

from ..._callers.labels import ENVIRON_NOTE, tag_span
from ..._guard import guard
from .observer import RequestIdentity, RequestObserver
from .route_templates import enter_werkzeug_mounts, match_flask_rule, served_flask_rule
from .streaming import Chunks, OpenRequest, Stream

Environ = dict[str, Any]
Application = Callable[[Environ, Any], Iterable[bytes]]


def serve(
    app: Application,
    observer: RequestObserver,
    identity: RequestIdentity,
    environ: Environ,
    start_response: Callable[..., Any],
) -> Iterable[bytes]:
    """Run the application with the request's caller bound, and count the request once."""
    started = time.perf_counter()
    environ[ENVIRON_NOTE] = identity.caller()
    tagged = tag_span(identity.caller())
    path = environ.get("PATH_INFO", "")  # Read now, since a dispatcher changes PATH_INFO.
    template: str | None = None
    responded = False

    def count(status: int) -> None:
        if observer.counters:
            is_plain = responded and environ.get("PATH_INFO", "") == path
            prefix, mounted = ("", app) if is_plain else enter_werkzeug_mounts(app, path)
            rule = template if responded else match_flask_rule(mounted, environ)
            route = rule and prefix + rule
            method = environ.get("REQUEST_METHOD", "")
            observer.count(identity, method, route, path, status, started)

    def watch_start(status: str, *args: Any, **kwargs: Any) -> Any:
        nonlocal template, responded
        write = start_response(status, *args, **kwargs)
        # A bad status is the server's to report.
        with guard("following a response"), suppress(TypeError, ValueError):
            responded = True
            if not tagged:  # The span began inside this middleware.
                tag_span(identity.caller())
            template = served_flask_rule(environ) or template
            request.status = int(status[:3])
        return write

    request = OpenRequest(identity, count)
    with _FileWatch(environ) as files, request:
        body = app(environ, watch_start)
    # Sending such a body runs no application code, and a wrapper would slow the server down.
    if type(body) in (list, tuple, bytes) or files.is_file(body):
        request.finish()
        return body
    return _wrap_body(body, request)


class _FileWatch:
    """A `with` block that can tell whether the server's `wsgi.file_wrapper` made a body."""

    def __init__(self, environ: dict[str, Any]) -> None:
        self._environ = environ
        self._wrapper: Any = environ.get("wsgi.file_wrapper")
        # uWSGI's wrapper is a function, not a class, so we must remember what it returns.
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
        """Call the server's `wsgi.file_wrapper`, and remember the body that it returns."""
        self._results.append(self._wrapper(*args, **kwargs))
        return self._results[-1]

    def is_file(self, body: object) -> bool:
        if isinstance(self._wrapper, type):
            return isinstance(body, self._wrapper)
        return any(body is result for result in self._results)


def _wrap_body(body: Iterable[bytes], request: OpenRequest) -> Iterable[bytes]:
    """Wrap a body so that each chunk is made with the caller bound.

    Servers and middleware look at which methods a body has, so the wrapper has the same methods.
    """
    if isinstance(body, Sized):
        return _SizedBody(body, request)
    return (_IteratorBody if isinstance(body, Iterator) else _Body)(body, request)


class _Body(Stream):
    """The wrapper for a body that is only iterable."""

    def __iter__(self) -> Iterator[bytes]:
        with self._request:
            return Chunks(iter(self._chunks), self._request)


class _SizedBody(_Body):
    """The wrapper for a body that has a length."""

    def __len__(self) -> int:
        return len(self._chunks)


class _IteratorBody(_Body, Chunks):
    """The wrapper for a body that is its own iterator, as a generator is."""
