"""What a middleware gives its counter, and what our two counters do with it alike."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Protocol

from .. import _state
from .._callers.serving import Binding
from ._identify import caller_of
from ._routes import check_prefixes, route_label
from ._wire import (
    DEFAULT_PREFIX,
    Headers,
    HeaderValues,
    argument_error,
    check_prefix,
    header_names,
    read_headers,
)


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


class RouteMetric:
    """The base of `RequestCounter` and `RequestMetrics`, which differ in how they record."""

    _header_prefix = DEFAULT_PREFIX
    _wants_duration = True

    def __init__(self, prefixes: Iterable[str], header_prefix: str) -> None:
        self._prefixes = check_prefixes(prefixes)
        if not all(prefix.startswith("/") for prefix in self._prefixes):
            raise ValueError("each of prefixes must start with a slash, such as '/v1'")
        self._header_prefix = check_prefix(header_prefix)

    def observe(
        self,
        method: str | None,
        template: str | None,
        path: str | None,
        headers: Headers,
        status: int,
    ) -> bool:
        """Count one request, and say whether it was under the prefixes."""
        route = route_label(method, template, path, self._prefixes)
        if route is None:
            return False
        if not isinstance(headers, IdentifiedHeaders):  # It is called by hand.
            prefix = self._header_prefix
            if error := argument_error(headers, prefix):
                del headers
                raise error
            headers = IdentifiedHeaders(header_names(prefix), read_headers(headers, prefix))
        self._record_request(route, headers, status)
        return True

    def _record_request(self, route: str, headers: IdentifiedHeaders, status: int) -> None:
        raise NotImplementedError


def status_class(status: int) -> str:
    return "2xx" if status < 300 else "5xx" if status >= 500 else f"{status // 100}xx"
