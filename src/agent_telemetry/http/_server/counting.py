"""What a counter is, and the route and status labels that our two counters share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from .served_request import ServedRequest

METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"}
NOT_A_RECORD = "observe takes a ServedRequest: see ServedRequest.from_headers"


class Counter(Protocol):
    """What a middleware takes as its `counter`: any object with an `observe` method."""

    def observe(self, request: ServedRequest, /) -> object:
        """Count one finished request.

        Args:
            request: The record of the request.

        Returns:
            Anything. The middleware ignores the result.
        """


class RouteCounter:
    """The base class of `RequestCounter` and `RequestMetrics`, which count requests by route."""

    def __init__(self, prefixes: Iterable[str]) -> None:
        self._prefixes = check_prefixes(prefixes)
        if not all(prefix.startswith("/") for prefix in self._prefixes):
            raise ValueError("each of prefixes must start with a slash, such as '/v1'")


def tracked_route(
    method: str | None, template: str | None, path: str | None, prefixes: Iterable[str]
) -> str | None:
    """Make a label for a request's route that holds none of the client's own text.

    Args:
        method: The request's method. One that is not standard becomes `UNKNOWN`.
        template: The route that matched, such as `/v1/apps/{name}`, or None if none did.
        path: The request's path, which never reaches the label.
        prefixes: Only the paths under these count, such as `["/v1"]`.

    Returns:
        `METHOD template`, or `METHOD unmatched`, or None outside the prefixes.

    Raises:
        TypeError: If `prefixes` is not a list of paths.
    """
    return route_label(method, template, path, check_prefixes(prefixes))


def check_prefixes(prefixes: Iterable[str]) -> tuple[str, ...]:
    """Check the prefixes, and end each with one slash so that `/v1` does not match `/v10`."""
    is_list = isinstance(prefixes, Iterable) and not isinstance(prefixes, str)
    items = tuple(prefixes) if is_list else ()
    if not is_list or not all(isinstance(item, str) for item in items):
        raise TypeError("prefixes must be a list of paths, such as ['/v1']")
    return tuple(prefix.removesuffix("/") + "/" for prefix in items)


def route_label(
    method: str | None, template: str | None, path: str | None, prefixes: tuple[str, ...]
) -> str | None:
    """Do the work of `tracked_route`, with prefixes that `check_prefixes` has returned."""
    target = template or path
    if not target or not f"{target}/".startswith(prefixes):
        return None
    verb = method if method in METHODS else (method or "").strip().upper()
    return f"{verb if verb in METHODS else 'UNKNOWN'} {template or 'unmatched'}"


def status_class(status: int) -> str:
    """Return the label for a status: `2xx`, `3xx`, `4xx` or `5xx`."""
    return "2xx" if status < 300 else "5xx" if status >= 500 else f"{status // 100}xx"
