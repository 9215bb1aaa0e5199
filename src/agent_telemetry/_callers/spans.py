"""The caller's attributes on a span."""

import sys

from .._guard import guard
from .caller import Caller


def span_attributes(caller: Caller) -> dict[str, str]:
    attributes = {
        "ai_agent.caller.name": caller.agent or "none",
        "ai_agent.caller.operator": caller.operator,
    }
    if caller.version:
        attributes["ai_agent.caller.version"] = caller.version
    if caller.conversation:
        attributes["ai_agent.caller.conversation"] = caller.conversation
    return attributes


def tag_span(caller: Caller) -> bool:
    """Name the caller on the active span. False if there is none yet."""
    trace = sys.modules.get("opentelemetry.trace")  # A host that has not loaded it has no spans.
    try:
        # An empty context holds none either, and that is far cheaper to learn.
        if trace is None or not (context := sys.modules["opentelemetry.context"].get_current()):
            return False
        if (span := trace.get_current_span(context)).is_recording():
            span.set_attributes(span_attributes(caller))
            return True
    except Exception as fault:
        guard.absorb(fault, "naming the caller on a span")
    return False
