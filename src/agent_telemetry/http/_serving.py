"""What the three middlewares share: their options, identifying a request, and tagging its span."""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Mapping
from typing import Any, Protocol

from .. import _state
from .._callers.serving import Binding
from .._guard import guard
from ._identify import caller_of
from ._wire import (
    DEFAULT_PREFIX,
    MAX_HEADER_LENGTH,
    Headers,
    HeaderValues,
    header_names,
    header_text,
)

_MAX_RECENT = 256
CLIENT_LEFT = 499  # nginx's status for a client that left before the response began.


class Counter(Protocol):
    def observe(
        self, method: str, template: str | None, path: str, headers: Headers, status: int, /
    ) -> bool: ...


class IdentifiedHeaders(dict[str, str]):
    """A request's few headers that matter, with the caller that they name.

    A counter gets this as its `headers`, and so need not identify the caller again.
    """

    seconds = 0.0  # How long the request took, once it has finished.

    def __init__(self, names: HeaderValues, values: HeaderValues) -> None:
        super().__init__((name, text) for name, text in zip(names, values, strict=True) if text)
        self.parsed = values
        self.caller = caller_of(values, _state.registry)
        self.binding = Binding(self.caller)

    def finished(self, started: float) -> IdentifiedHeaders:
        """A copy with the duration, since requests that have the same headers share this one."""
        copy = IdentifiedHeaders.__new__(IdentifiedHeaders)
        copy.update(self)
        copy.parsed, copy.caller = self.parsed, self.caller
        copy.seconds = time.perf_counter() - started
        return copy


class RequestReader:
    """Finds the caller of each request to one middleware."""

    def __init__(self, counter: Counter | None, header_prefix: str) -> None:
        if counter is not None and not callable(getattr(counter, "observe", None)):
            raise TypeError(
                f"counter must be a RequestCounter or None, not {type(counter).__name__}"
            )
        self.counter = counter
        self.wants_duration = getattr(counter, "_wants_duration", True)
        self.names = header_names(header_prefix)
        counters_prefix = getattr(counter, "__dict__", {}).get("_header_prefix", DEFAULT_PREFIX)
        if counters_prefix.lower() not in (DEFAULT_PREFIX.lower(), header_prefix.lower()):
            warnings.warn(
                f"the counter's header_prefix {counters_prefix!r} is ignored under a middleware, "
                f"whose own is {header_prefix!r}: give it to the middleware",
                stacklevel=3,
            )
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
                if sum(map(sys.getsizeof, values)) < MAX_HEADER_LENGTH:
                    self._recent[key] = headers
            return headers
        except Exception as fault:
            guard.absorb(fault)
            return self._unknown

    def identify_cgi(self, environ: Mapping[str, Any]) -> IdentifiedHeaders:
        return self.identify(tuple(map(environ.get, self._cgi_names)))
