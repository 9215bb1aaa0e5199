"""An OpenTelemetry histogram of requests by route and caller. Every attribute is bounded."""

from __future__ import annotations

from collections.abc import Iterable

from .._extras import needs_extra
from ._counting import check_counted_prefixes, status_class
from ._identify import identify_caller
from ._routes import route_label
from ._serving import IdentifiedHeaders
from ._wire import DEFAULT_PREFIX, Headers, argument_error, check_prefix

with needs_extra("otel"):
    from opentelemetry.metrics import MeterProvider, get_meter

__all__ = ["RequestMetrics"]

# Those of `http.server.request.duration`, in OpenTelemetry's conventions.
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)


class RequestMetrics:
    """Records `ai_agent.request.duration` for the requests under `prefixes`.

    Give it to a middleware as its `counter`, since the middleware measures the time.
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
        self._prefixes = check_counted_prefixes(prefixes)
        self._header_prefix = check_prefix(header_prefix)
        meter = get_meter("agent_telemetry", meter_provider=meter_provider)
        self._histogram = meter.create_histogram(
            "ai_agent.request.duration",
            unit="s",
            description="Duration of requests by route, calling agent and status class",
            explicit_bucket_boundaries_advisory=_BUCKETS,
        )

    def observe(
        self,
        method: str | None,
        template: str | None,
        path: str | None,
        headers: Headers,
        status: int,
    ) -> bool:
        """Record one request, and say whether it was under the prefixes.

        Called by hand, with plain headers, it counts the request with a duration of 0.
        """
        route = route_label(method, template, path, self._prefixes)
        if route is None:
            return False
        if isinstance(headers, IdentifiedHeaders):
            caller, seconds = headers.caller, headers.seconds
        elif error := argument_error(headers, self._header_prefix):
            del headers
            raise error
        else:
            caller, seconds = identify_caller(headers, header_prefix=self._header_prefix), 0.0
        attributes = {
            "route": route,
            "operator": caller.operator,
            "agent": caller.agent or "none",
            "status": status_class(status),
        }
        self._histogram.record(seconds, attributes)
        return True
