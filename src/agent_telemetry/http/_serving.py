"""What the three middlewares share: checking their options, and identifying a request."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from typing import Any, cast

from .. import _state
from .._guard import guard
from ._counting import Counter, IdentifiedHeaders, RouteMetric
from ._wire import (
    DEFAULT_PREFIX,
    MAX_HEADER_LENGTH,
    HeaderValues,
    check_prefix,
    header_names,
    header_text,
)

_MAX_RECENT = 256
CLIENT_LEFT = 499  # nginx's status for a client that left before the response began.


class RequestReader:
    """Finds the caller of each request to one middleware."""

    def __init__(self, counter: Counter | None, header_prefix: str) -> None:
        if counter is not None and not callable(getattr(counter, "observe", None)):
            raise TypeError(
                f"counter must be a RequestCounter or None, not {type(counter).__name__}"
            )
        self.counter = counter
        self.names = header_names(check_prefix(header_prefix))
        self.wants_duration = True
        if issubclass(type(counter), RouteMetric):  # A mock of one would pass `isinstance`.
            ours = cast(RouteMetric, counter)
            self.wants_duration = ours._wants_duration
            _warn_if_ignored(ours._header_prefix, header_prefix)
        self._cgi_names = [f"HTTP_{name.upper().replace('-', '_')}" for name in self.names]
        self._recent: dict[object, IdentifiedHeaders] = {}
        self._unknown = IdentifiedHeaders(self.names, HeaderValues("", "", "", ""))

    def identify(self, values: tuple[object, ...]) -> IdentifiedHeaders:
        """From the raw values of the headers in `names`. Most requests repeat an earlier one's."""
        try:
            key = (values, _state.registry)
            headers = self._recent.get(key)
            if headers is None:
                headers = IdentifiedHeaders(self.names, HeaderValues(*map(header_text, values)))
                if len(self._recent) >= _MAX_RECENT:
                    self._recent.clear()
                if sum(map(sys.getsizeof, values)) < MAX_HEADER_LENGTH:  # Keep nothing huge.
                    self._recent[key] = headers
            return headers
        except Exception as fault:
            guard.absorb(fault, "identifying a caller")
            return self._unknown

    def identify_cgi(self, environ: Mapping[str, Any]) -> IdentifiedHeaders:
        """From a WSGI `environ` or Django's `request.META`."""
        return self.identify(tuple(map(environ.get, self._cgi_names)))


def _warn_if_ignored(counters_prefix: str, middlewares_prefix: str) -> None:
    if counters_prefix.lower() not in (DEFAULT_PREFIX.lower(), middlewares_prefix.lower()):
        warnings.warn(
            f"the counter's header_prefix {counters_prefix!r} is ignored under a middleware, "
            f"whose own is {middlewares_prefix!r}: give it to the middleware",
            stacklevel=4,  # The line that sets the middleware up.
        )
