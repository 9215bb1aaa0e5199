"""An OpenTelemetry histogram of requests by route and caller. Every attribute is bounded."""

from __future__ import annotations

from collections.abc import Iterable

from .._extras import needs_extra
from ._counting import IdentifiedHeaders, RouteMetric, status_class
from ._wire import DEFAULT_PREFIX

with needs_extra("otel"):
    from opentelemetry.metrics import MeterProvider, get_meter

__all__ = ["RequestMetrics"]

# Those of `http.server.request.duration`, in OpenTelemetry's conventions.
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)


class RequestMetrics(RouteMetric):
    """Records `ai_agent.request.duration` for the requests under `prefixes`.

    Give it to a middleware as its `counter`, since the middleware measures the time. Called by
    hand, with plain headers, `observe` counts the request with a duration of 0.
    """

    def __init__(
        self,
        prefixes: Iterable[str],
        *,
        meter_provider: MeterProvider | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> None:
        if not isinstance(meter_provider, MeterProvider | None):
            raise TypeError("meter_provider must be a MeterProvider or None")
        super().__init__(prefixes, header_prefix)
        meter = get_meter("agent_telemetry", meter_provider=meter_provider)
        self._histogram = meter.create_histogram(
            "ai_agent.request.duration",
            unit="s",
            description="Duration of requests by route, calling agent and status class",
            explicit_bucket_boundaries_advisory=_BUCKETS,
        )

    def _record_request(self, route: str, headers: IdentifiedHeaders, status: int) -> None:
        attributes = {
            "route": route,
            "operator": headers.caller.operator,
            "agent": headers.caller.agent or "none",
            "status": status_class(status),
        }
        self._histogram.record(headers.seconds, attributes)
