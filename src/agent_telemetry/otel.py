"""The agent's attributes on an OpenTelemetry resource, and its trace as our parent."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._extras import needs_extra
from ._guard import guard
from ._outputs.fields import (
    RESOURCE_FIELDS,
    RESOURCE_PREFIX,
    check_detection,
    check_options,
    resource_values,
)
from ._records import Detection

with needs_extra("otel"):
    from opentelemetry.context import Context, get_current
    from opentelemetry.sdk.resources import Resource, ResourceDetector
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

__all__ = ["AgentResourceDetector", "agent_resource", "parent_trace_context"]


class AgentResourceDetector(ResourceDetector):
    """The agent's attributes, less those that OTEL_RESOURCE_ATTRIBUTES gives.

    Leaving those out lets the variable win in whatever order the detectors run.
    """

    def __init__(
        self,
        *,
        prefix: str = RESOURCE_PREFIX,
        fields: Iterable[str] | None = None,
        detection: Detection | None = None,
    ) -> None:
        super().__init__()
        self._fields = check_options(prefix, fields, detection, RESOURCE_FIELDS)
        self._prefix, self._detection = prefix, detection

    def detect(self) -> Resource:
        with guard:  # The SDK would log an exception's text.
            ours = resource_values(check_detection(self._detection), self._prefix, self._fields)
            theirs = _keys_in_environment()
            return Resource({key: value for key, value in ours.items() if key not in theirs})
        return Resource.get_empty()


def agent_resource(
    attributes: Mapping[str, Any] | None = None,
    *,
    prefix: str = RESOURCE_PREFIX,
    fields: Iterable[str] | None = None,
    detection: Detection | None = None,
) -> Resource:
    """`Resource.create(attributes)`, plus the agent's attributes. Yours win."""
    if not isinstance(attributes, Mapping | None):
        raise TypeError(f"attributes must be a mapping or None, not {type(attributes).__name__}")
    ours = AgentResourceDetector(prefix=prefix, fields=fields, detection=detection).detect()
    created = Resource.create(dict(attributes or {}))
    # With the entry point on, `create` ran a detector of ours that knows none of these options.
    stale = {prefix + field for field in RESOURCE_FIELDS}
    stale -= {*(attributes or ()), *_keys_in_environment()}
    kept = {key: value for key, value in created.attributes.items() if key not in stale}
    return ours.merge(Resource(kept, created.schema_url))


def parent_trace_context() -> Context:
    """The agent's span if it passed one in TRACEPARENT, else the current context."""
    with guard:
        # No other key: the propagator logs a malformed `tracestate` verbatim, and a long value.
        carrier = {"traceparent": os.environ.get("TRACEPARENT", "")[:256]}
        return TraceContextTextMapPropagator().extract(carrier, get_current())
    return get_current()


def _keys_in_environment() -> set[str]:
    pairs = os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "").split(",")
    return {pair.partition("=")[0].strip() for pair in pairs if "=" in pair}
