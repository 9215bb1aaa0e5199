"""What a counter is given, and what our two counters do with it alike."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from ..._callers.caller import Binding, Caller
from ..._callers.identify import caller_of
from ..._callers.wire import (
    DEFAULT_PREFIX,
    Headers,
    HeaderValues,
    argument_error,
    check_prefix,
    read_headers,
)
from ..._detection import state
from .routes import check_prefixes, route_label


class Counter(Protocol):
    """What a middleware takes as its `counter`: one of ours, or any object with this method."""

    def observe(
        self, method: str, template: str | None, path: str, headers: Headers, status: int, /
    ) -> bool:
        """Count one finished request.

        Args:
            method: The request's method, as the client sent it.
            template: The route that matched, such as `/v1/apps/{name}`, or None.
            path: The request's path. It is the client's own text, so never make it a label.
            headers: The few headers that name a caller. Pass this very object on to one of our
                counters, which reads the request's duration from it.
            status: The status that the client saw, or 499 if it left before the response.

        Returns:
            Whether the request was counted.
        """


class Sender:
    """The headers that name a request's caller, and that caller. Like requests share one."""

    def __init__(self, values: HeaderValues, caller: Caller | None = None) -> None:
        self.values: HeaderValues = values
        self.caller: Caller = caller_of(values, state.registry) if caller is None else caller
        self.binding: Binding = Binding(self.caller)


class TimedHeaders(dict[str, str]):
    """`observe` has no argument for a duration, so there it travels with the headers."""

    def __init__(self, names: HeaderValues, sender: Sender, seconds: float) -> None:
        pairs = zip(names, sender.values, strict=True)
        super().__init__((name, text) for name, text in pairs if text)
        self.sender, self.seconds = sender, seconds


class RouteMetric:
    """The base of `RequestCounter` and `RequestMetrics`, which differ in how they record."""

    _header_prefix = DEFAULT_PREFIX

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
        """Count one request. A middleware does this for you.

        Args:
            method: The request's method. One that is not standard counts as `UNKNOWN`.
            template: The route that matched, such as `/v1/apps/{name}`, or None if none did.
            path: The request's path. It is only compared with the prefixes, and is no label.
            headers: The request's headers. Those from a middleware carry the request's duration.
                With any others, the duration is 0.
            status: The response's status.

        Returns:
            Whether the request was under the prefixes, and so was counted.

        Raises:
            TypeError: If `headers` is not a mapping.
        """
        route = route_label(method, template, path, self._prefixes)
        if route is None:
            return False
        if isinstance(headers, TimedHeaders):
            self._record_request(route, headers.sender, status, headers.seconds)
        elif error := argument_error(headers, self._header_prefix):
            del headers
            raise error
        else:
            sender = Sender(read_headers(headers, self._header_prefix)._replace(conversation=""))
            self._record_request(route, sender, status, 0.0)
        return True

    def _record_request(self, route: str, sender: Sender, status: int, seconds: float) -> None:
        raise NotImplementedError


def status_class(status: int) -> str:
    return "2xx" if status < 300 else "5xx" if status >= 500 else f"{status // 100}xx"
