"""One request to a WSGI application."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..._callers.spans import tag_span
from ..._guard import guard
from .exchange import Exchange
from .reception import Reception
from .wsgi_bodies import FileWatch, wrap_body

Environ = dict[str, Any]
Application = Callable[[Environ, Any], Iterable[bytes]]


def serve(
    app: Application, reception: Reception, environ: Environ, start_response: Callable[..., Any]
) -> Iterable[bytes]:
    sender, started = reception.identify_cgi(environ), time.perf_counter()
    tagged = tag_span(sender.caller)
    path = environ.get("PATH_INFO", "")  # A dispatcher changes it on the way in.
    template: str | None = None
    responded = False

    def count(status: int) -> None:
        if reception.counter is not None:
            route = template if responded else _match_flask_rule(app, environ)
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
            # Flask forgets its request once it has returned.
            if rule := getattr(environ.get("werkzeug.request"), "url_rule", None):
                template = rule.rule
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


def _match_flask_rule(app: Any, environ: Environ) -> str | None:
    """For an exception that Flask let through, so that no response was started."""
    with suppress(Exception):  # Not Flask, or no such route.
        url_map = getattr(app, "__self__", app).url_map
        return str(url_map.bind_to_environ(environ).match(return_rule=True)[0].rule)
    return None
