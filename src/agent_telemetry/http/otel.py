"""An OpenTelemetry histogram of requests by route and caller. Every attribute is bounded."""

from __future__ import annotations

from collections.abc import Iterable

from .._callers.wire import DEFAULT_PREFIX
from .._extras import needs_extra
from ._server.counting import RouteMetric, Sender, status_class

with needs_extra("otel"):
    from opentelemetry.metrics import MeterProvider, get_meter

__all__ = ["RequestMetrics"]

# Those of `http.server.request.duration`, in OpenTelemetry's conventions.
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)


class RequestMetrics(RouteMetric):
    """Records the histogram `ai_agent.request.duration`, as a middleware's `counter`.

    Args:
        prefixes: Only the paths under these count, such as `["/v1"]`.
        meter_provider: Where it is recorded. None means the global provider.
        header_prefix: What comes before `-Client-` in the headers that you give to `observe`. Under
            a middleware, the middleware's applies. `Fly` by default.

    Raises:
        TypeError: If `prefixes` is not a list of paths, or `meter_provider` is no provider.
        ValueError: If a prefix does not start with a slash, or `header_prefix` is malformed.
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

    def _record_request(self, route: str, sender: Sender, status: int, seconds: float) -> None:
        attributes = {
            "route": route,
            "operator": sender.caller.operator,
            "agent": sender.caller.agent or "none",
            "status": status_class(status),
        }
        self._histogram.record(seconds, attributes)
