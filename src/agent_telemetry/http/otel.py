"""An OpenTelemetry histogram of requests by route and caller. Every attribute is bounded."""

from __future__ import annotations

from collections.abc import Iterable

from .._extras import needs_extra
from ._server.counting import NOT_A_RECORD, RouteCounter, route_label, status_class
from ._server.served_request import ServedRequest

with needs_extra("otel"):
    from opentelemetry.metrics import MeterProvider, get_meter

__all__ = ["RequestMetrics"]

# The buckets of `http.server.request.duration`, in OpenTelemetry's conventions.
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)


class RequestMetrics(RouteCounter):
    """Records the histogram `ai_agent.request.duration`, as a middleware's `counter`.

    Args:
        prefixes: Only the paths under these count, such as `["/v1"]`.
        meter_provider: Where the histogram is recorded. None means the global provider.

    Raises:
        TypeError: If `prefixes` is not a list of paths, or `meter_provider` is no provider.
        ValueError: If a prefix does not start with a slash.
    """

    def __init__(
        self,
        prefixes: Iterable[str],
        *,
        meter_provider: MeterProvider | None = None,
    ) -> None:
        if not isinstance(meter_provider, MeterProvider | None):
            raise TypeError("meter_provider must be a MeterProvider or None")
        super().__init__(prefixes)
        meter = get_meter("agent_telemetry", meter_provider=meter_provider)
        self._histogram = meter.create_histogram(
            "ai_agent.request.duration",
            unit="s",
            description="Duration of requests by route, calling agent and status class",
            explicit_bucket_boundaries_advisory=_BUCKETS,
        )

    def observe(self, request: ServedRequest) -> bool:
        """Record one request's duration. A middleware calls this method for you.

        Args:
            request: The record of the request.

        Returns:
            Whether the request was recorded. A request is left out if it is outside the prefixes,
            or if its `seconds` is None.

        Raises:
            TypeError: If `request` is not a ServedRequest.
        """
        if not isinstance(request, ServedRequest):
            del request  # Error reporters print a traceback's locals, and this may be the headers.
            raise TypeError(NOT_A_RECORD)
        route = route_label(request.method, request.template, request.path, self._prefixes)
        if route is None or request.seconds is None:
            return False
        attributes = {
            "route": route,
            "operator": request.caller.operator,
            "agent": request.caller.agent or "none",
            "status": status_class(request.status),
        }
        self._histogram.record(request.seconds, attributes)
        return True
