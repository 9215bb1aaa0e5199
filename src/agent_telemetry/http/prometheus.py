"""A Prometheus counter of requests by route and caller. Every label is bounded."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock
from weakref import WeakKeyDictionary

from .._callers.wire import Style, check_style
from .._extras import needs_extra
from ._server.counting import METHODS, NOT_A_RECORD, RouteCounter, route_label, status_class
from ._server.served_request import ServedRequest

with needs_extra("prometheus"):
    from prometheus_client import REGISTRY, CollectorRegistry, Counter

__all__ = ["RequestCounter"]

_METRICS = {
    "ai-agent": (
        "ai_agent_requests_total",
        "Requests by route, calling agent and status class",
        ("service", "route", "operator", "agent", "status"),
    ),
    "client-signals": (
        "fly_client_signals_requests_total",
        "Requests classified by coarse client signals",
        ("service", "route", "operator", "agent"),
    ),
}
# A registry takes each name once, but a process may have several services or app factories.
_registered: WeakKeyDictionary[CollectorRegistry, dict[str, Counter]] = WeakKeyDictionary()
_registering = Lock()


def _counter_in(registry: CollectorRegistry | None, style: Style) -> Counter:
    """Return the registry's metric for this style, or register a new metric that starts at zero."""
    if registry is None:
        return Counter(*_METRICS[style], registry=None)
    with _registering:
        counters = _registered.setdefault(registry, {})
        try:
            # This is the only public way to ask a registry whether it holds a collector.
            registry.unregister(counters[style])
        except KeyError:
            counters[style] = Counter(*_METRICS[style], registry=registry)
        else:
            registry.register(counters[style])
        return counters[style]


class RequestCounter(RouteCounter):
    """Counts requests as `ai_agent_requests_total`, as a middleware's `counter`.

    Args:
        service: The value of the `service` label.
        prefixes: Only the paths under these count, such as `["/v1"]`.
        style: `client-signals` gives Fly.io's `fly_client_signals_requests_total` instead, which
            has no `status`.
        registry: Where the metric is registered. Give None in multi-process mode.

    Raises:
        TypeError: If `prefixes` is not a list of paths.
        ValueError: If `service` is empty, or a prefix or the style is malformed.
    """

    def __init__(
        self,
        service: str,
        prefixes: Iterable[str],
        *,
        style: Style = "ai-agent",
        registry: CollectorRegistry | None = REGISTRY,
    ) -> None:
        if not (isinstance(service, str) and service):
            raise ValueError("service must be a name, such as 'my-api'")
        self._service, self._style = service, check_style(style)
        super().__init__(prefixes)
        self._counter = _counter_in(registry, style)
        # Each series is found once, since prometheus_client's `labels` is slow and takes a lock.
        self._series: dict[tuple[object, ...], Counter] = {}

    def observe(self, request: ServedRequest) -> bool:
        """Count one request. A middleware calls this method for you.

        Args:
            request: The record of the request.

        Returns:
            Whether the request was under the prefixes, and so was counted.

        Raises:
            TypeError: If `request` is not a ServedRequest.
        """
        if not isinstance(request, ServedRequest):
            del request  # Error reporters print a traceback's locals, and this may be the headers.
            raise TypeError(NOT_A_RECORD)
        who = request.classification if self._style == "client-signals" else request.caller
        key = (request.method, request.template, request.status, who.operator, who.agent)
        series = self._series.get(key)
        if series is None:
            route = route_label(request.method, request.template, request.path, self._prefixes)
            if route is None:
                return False
            labels = [self._service, route, who.operator, who.agent or "none"]
            if self._style == "ai-agent":
                labels.append(status_class(request.status))
            series = self._counter.labels(*labels)
            # With no template, the path decides what counts. A client can invent endless methods.
            if request.template and request.method in METHODS:
                self._series[key] = series
        series.inc()
        return True
