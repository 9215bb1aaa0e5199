"""Writes a program's spans and log records to stderr, with no code of agent-telemetry's."""

import json
import logging
import os

from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor

log = logging.getLogger("shop")


def write(**signal):
    os.write(2, f"\nSIGNAL {json.dumps(signal)}\n".encode())


class Spans(SpanProcessor):
    def on_end(self, span):
        write(
            trace=f"{span.context.trace_id:032x}",
            parent=span.parent and f"{span.parent.span_id:016x}",
            span=f"{span.kind.name} {span.name} {span.status.status_code.name}",
            attributes=dict(span.attributes),
        )


class Records(logging.Handler):
    def emit(self, record):
        ours = {key: value for key, value in vars(record).items() if key.startswith("ai_agent")}
        write(trace=f"{trace.get_current_span().get_span_context().trace_id:032x}", record=ours)


def work():
    with trace.get_tracer("shop").start_as_current_span("work"):
        log.warning("working")


trace.get_tracer_provider().add_span_processor(Spans())
log.addHandler(Records())
log.propagate = False
