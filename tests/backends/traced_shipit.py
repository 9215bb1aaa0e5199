"""The example CLI under `trace_run`, with a span of its own inside, exporting to Zipkin's API."""

import os
import runpy
from pathlib import Path

from opentelemetry.exporter.zipkin.json import ZipkinExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from agent_telemetry.otel import trace_run

shipit = runpy.run_path(str(Path(__file__).parents[2] / "examples/cli/shipit.py"))
provider = TracerProvider(resource=Resource({"service.name": "shipit"}))
exporter = ZipkinExporter(endpoint=os.environ["ZIPKIN_ENDPOINT"])
provider.add_span_processor(SimpleSpanProcessor(exporter))

with trace_run("shipit", commands=shipit["COMMANDS"], details=True, tracer_provider=provider):
    provider.get_tracer("shipit").start_span("load settings").end()
    shipit["main"].__wrapped__()  # Without the example's own `track_run`.
