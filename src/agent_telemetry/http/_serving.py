"""What the three middlewares share: their options, identifying a request, and tagging its span."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from typing import Any, Protocol

from .. import _state
from .._callers.caller import Caller
from .._callers.serving import Binding
from .._detection import guard
from ._identify import caller_of
from ._wire import DEFAULT_PREFIX, MAX_HEADER_LENGTH, Headers, Signals, header_text, signal_names

_MAX_RECENT = 256
CLIENT_LEFT = 499  # nginx's status for a client that left before the response began.


class Counter(Protocol):
    def observe(
        self, method: str, template: str | None, path: str, headers: Headers, status: int, /
    ) -> bool: ...


class Visit(dict[str, str]):
    """A request's few headers that matter, already read. A counter need not read them again."""

    def __init__(self, names: Signals, signals: Signals) -> None:
        super().__init__((name, text) for name, text in zip(names, signals, strict=True) if text)
        self.signals = signals
        self.caller = caller_of(signals, _state.registry)
        self.binding = Binding(self.caller)


class Reception:
    """One middleware's options."""

    def __init__(self, counter: Counter | None, header_prefix: str) -> None:
        if counter is not None and not callable(getattr(counter, "observe", None)):
            raise TypeError(
                f"counter must be a RequestCounter or None, not {type(counter).__name__}"
            )
        self.counter = counter
        self.names = signal_names(header_prefix)
        counters_prefix = getattr(counter, "__dict__", {}).get("_header_prefix", DEFAULT_PREFIX)
        if counters_prefix.lower() not in (DEFAULT_PREFIX.lower(), header_prefix.lower()):
            warnings.warn(
                f"the counter's header_prefix {counters_prefix!r} is ignored under a middleware, "
                f"whose own is {header_prefix!r}: give it to the middleware",
                stacklevel=3,
            )
        self._cgi_names = [f"HTTP_{name.upper().replace('-', '_')}" for name in self.names]
        self._recent: dict[object, Visit] = {}
        self._unknown = Visit(self.names, Signals("", "", "", ""))

    def identify(self, values: tuple[object, ...]) -> Visit:
        """From the raw values of the headers in `names`. Most requests repeat an earlier one's."""
        try:
            key = (values, _state.registry)
            visit = self._recent.get(key)
            if visit is None:
                visit = Visit(self.names, Signals(*map(header_text, values)))
                if len(self._recent) >= _MAX_RECENT:
                    self._recent.clear()
                if sum(map(sys.getsizeof, values)) < MAX_HEADER_LENGTH:
                    self._recent[key] = visit
            return visit
        except Exception as fault:
            guard.absorb(fault)
            return self._unknown

    def identify_cgi(self, environ: Mapping[str, Any]) -> Visit:
        return self.identify(tuple(map(environ.get, self._cgi_names)))


def tag_span(caller: Caller) -> bool:
    """Name the caller on the active span. False if there is none yet."""
    trace = sys.modules.get("opentelemetry.trace")  # A host that has not loaded it has no spans.
    try:
        span = None if trace is None else trace.get_current_span()
        if span is not None and span.is_recording():
            span.set_attribute("ai_agent.caller.name", caller.agent or "none")
            span.set_attribute("ai_agent.caller.operator", caller.operator)
            return True
    except Exception as fault:
        guard.absorb(fault)
    return False
