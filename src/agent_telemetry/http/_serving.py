"""What the three middlewares share: identifying a request, tagging its span, and counting it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Mapping
from typing import Any, Protocol

from .. import _state
from .._caller import Caller
from .._detection.registry import Registry
from .._guard import guard
from ._identify import caller_of
from ._wire import Headers, Signals, header_text, signal_names


class Counter(Protocol):
    def observe(
        self, method: str, template: str | None, path: str, headers: Headers, status: int, /
    ) -> bool: ...


class Visit(dict[str, str]):
    """A request's few headers that matter, already read. A counter need not read them again."""

    signals = Signals("", "", "", "")
    caller = Caller()


class Reception:
    """One middleware's options."""

    def __init__(self, counter: Counter | None, header_prefix: str) -> None:
        if counter is not None and not callable(getattr(counter, "observe", None)):
            raise TypeError(
                f"counter must be a RequestCounter or None, not {type(counter).__name__}"
            )
        self.counter = counter
        self.names = signal_names(header_prefix)
        self._cgi_names = [f"HTTP_{name.upper().replace('-', '_')}" for name in self.names]

    def identify(self, values: tuple[object, ...]) -> Visit:
        """From the raw values of the headers in `names`."""
        try:
            return _visit(self.names, tuple(map(header_text, values)), _state.registry)
        except Exception as fault:
            guard.absorb(fault)
            return Visit()

    def identify_cgi(self, environ: Mapping[str, Any]) -> Visit:
        return self.identify(tuple(map(environ.get, self._cgi_names)))


@functools.lru_cache(maxsize=256)
def _visit(names: Signals, texts: tuple[str, ...], registry: Registry) -> Visit:
    visit = Visit({name: text for name, text in zip(names, texts, strict=True) if text})
    visit.signals = Signals(*texts)
    visit.caller = caller_of(visit.signals, registry)
    return visit


def tag_span(caller: Caller) -> bool:
    """Name the caller on the active span. False if there is none yet."""
    trace = sys.modules.get("opentelemetry.trace")  # A host that has not loaded it has no spans.
    try:
        span = trace and trace.get_current_span()
        if span and span.is_recording():
            span.set_attribute("ai_agent.caller.name", caller.agent or "none")
            span.set_attribute("ai_agent.caller.operator", caller.operator)
            return True
    except Exception as fault:
        guard.absorb(fault)
    return False
