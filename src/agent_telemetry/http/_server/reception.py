"""What the three middlewares share: their options, identifying a request, and counting it."""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, cast

from ..._callers.caller import in_conversation
from ..._callers.wire import (
    DEFAULT_PREFIX,
    MAX_HEADER_LENGTH,
    HeaderValues,
    check_prefix,
    header_names,
    header_text,
)
from ..._detection import state
from ..._guard import guard
from .counting import Counter, RouteMetric, Sender, TimedHeaders
from .routes import route_label

_MAX_RECENT = 256
_OUR_OBSERVE = RouteMetric.observe
CLIENT_LEFT = 499  # nginx's status for a client that left before the response began.


class Middleware:
    """The base of the three."""

    _reception: Reception


class Reception:
    """Finds the caller of each request to one middleware, and tells its counter of the end."""

    def __init__(self, counter: Counter | None, header_prefix: str) -> None:
        if counter is not None and not callable(getattr(counter, "observe", None)):
            raise TypeError(
                f"counter must be a RequestCounter or None, not {type(counter).__name__}"
            )
        self._set_up(counter, check_prefix(header_prefix))
        if issubclass(type(counter), RouteMetric):  # A mock of one would pass `isinstance`.
            _warn_if_ignored(cast(RouteMetric, counter)._header_prefix, header_prefix)

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        """Of a pickle, only the options count, so that any release's will do."""
        self._set_up(pickled["counter"], pickled["names"].agent.removesuffix("-client-agent"))

    def _set_up(self, counter: Counter | None, header_prefix: str) -> None:
        self.counter, self.names = counter, header_names(header_prefix)
        self._asgi_places = {name.encode(): place for place, name in enumerate(self.names)}
        self._cgi_names = [f"HTTP_{name.upper().replace('-', '_')}" for name in self.names]
        self._recent: dict[object, Sender] = {}
        self._unknown = Sender(HeaderValues("", "", "", ""))

    def identify_asgi(self, headers: Iterable[tuple[bytes, bytes]]) -> Sender:
        places = self._asgi_places
        values: list[bytes | None] = [None] * len(places)
        try:
            for name, value in headers:
                place = places.get(name.lower())
                if place is not None and values[place] is None:  # The first of a repeat counts.
                    values[place] = value
        except Exception as fault:
            guard.absorb(fault, "reading a request's headers")
        return self._identify(values)

    def identify_cgi(self, environ: Mapping[str, Any]) -> Sender:
        """From a WSGI `environ` or Django's `request.META`."""
        return self._identify([*map(environ.get, self._cgi_names)])

    def _identify(self, values: list[Any]) -> Sender:
        """From the raw values of the headers in `names`. Most requests repeat an earlier one's."""
        try:
            conversation = values.pop()  # It may be new each time, so it is no part of the key.
            key = (*values, state.registry)
            sender = self._recent.get(key)
            if sender is None:
                sender = Sender(HeaderValues(*map(header_text, values)))
                if len(self._recent) >= _MAX_RECENT:
                    self._recent.clear()
                if sum(map(sys.getsizeof, values)) < MAX_HEADER_LENGTH:  # Keep nothing huge.
                    self._recent[key] = sender
            if conversation is None:
                return sender
            return Sender(sender.values, in_conversation(sender.caller, header_text(conversation)))
        except Exception as fault:
            guard.absorb(fault, "identifying a caller")
            return self._unknown

    def count(
        self,
        method: str,
        template: str | None,
        path: str,
        sender: Sender,
        status: int,
        started: float,
    ) -> None:
        """Only for a middleware that has a counter."""
        observe: Any = self.counter.observe  # type: ignore[union-attr]
        seconds = time.perf_counter() - started
        if getattr(observe, "__func__", None) is not _OUR_OBSERVE:  # The host's own, or a patch.
            observe(method, template, path, TimedHeaders(self.names, sender, seconds), status)
        elif route := route_label(method, template, path, observe.__self__._prefixes):
            observe.__self__._record_request(route, sender, status, seconds)


def _warn_if_ignored(counters_prefix: str, middlewares_prefix: str) -> None:
    if counters_prefix.lower() not in (DEFAULT_PREFIX.lower(), middlewares_prefix.lower()):
        warnings.warn(
            f"the counter's header_prefix {counters_prefix!r} is ignored under a middleware, "
            f"whose own is {middlewares_prefix!r}: give it to the middleware",
            stacklevel=4,  # The line that sets the middleware up.
        )
