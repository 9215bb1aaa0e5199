"""One request to a WSGI application."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..._callers.labels import ENVIRON_NOTE, tag_span
from ..._guard import guard
from .exchange import Exchange
from .flask_routes import enter_mounts, matching_rule, served_rule
from .reception import Reception
from .wsgi_bodies import FileWatch, wrap_body

Environ = dict[str, Any]
Application = Callable[[Environ, Any], Iterable[bytes]]


def serve(
    app: Application, reception: Reception, environ: Environ, start_response: Callable[..., Any]
) -> Iterable[bytes]:
    sender, started = reception.identify_cgi(environ), time.perf_counter()
    environ[ENVIRON_NOTE] = sender.caller
    tagged = tag_span(sender.caller)
    path = environ.get("PATH_INFO", "")  # A dispatcher changes it on the way in.
    template: str | None = None
    responded = False

    def count(status: int) -> None:
        if reception.counter is not None:
            is_plain = responded and environ.get("PATH_INFO", "") == path
            prefix, mounted = ("", app) if is_plain else enter_mounts(app, path)
            rule = template if responded else matching_rule(mounted, environ)
            route = rule and prefix + rule
            method = environ.get("REQUEST_METHOD", "")
            reception.count(method, route, path, sender, status, started)

    def watch_start(status: str, *args: Any, **kwargs: Any) -> Any:
        nonlocal template, responded
        write = start_response(status, *args, **kwargs)
        # A bad status is the server's to report.
        with guard("following a response"), suppress(TypeError, ValueError):
            responded = True
            if not tagged:  # The span began inside this middleware.
                tag_span(sender.caller)
            template = served_rule(environ) or template
            exchange.status = int(status[:3])
        return write

    exchange = Exchange(sender, count)
    with FileWatch(environ) as files, exchange:
        body = app(environ, watch_start)
    # These run no code of the application's, and a server has faster ways to send them.
    if type(body) in (list, tuple, bytes) or files.is_file(body):
        exchange.finish()
        return body
    return wrap_body(body, exchange)
