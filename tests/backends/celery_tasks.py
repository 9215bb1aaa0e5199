"""Tasks under the docs' recipe and the real instrumentor. Each task's span is a line of a file."""

import json
import os

from celery import Celery
from opentelemetry.instrumentation.celery import CeleryInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from agent_telemetry.http import current_caller
from agent_telemetry.otel import CallerSpanProcessor

# Celery calls a signal's receivers in the order in which they were connected.
if os.environ["FIRST"] == "recipe":
    import celery_callers

spans = open(os.environ["SPANS"], "a")  # noqa: SIM115 (it is open for as long as the process lives)
exporter = ConsoleSpanExporter(out=spans, formatter=lambda s: f"{json.dumps({**s.attributes})}\n")
provider = TracerProvider()
provider.add_span_processor(CallerSpanProcessor())
provider.add_span_processor(SimpleSpanProcessor(exporter))
CeleryInstrumentor().instrument(tracer_provider=provider)

import celery_callers  # noqa: E402, F401

app = Celery(broker=os.environ["BROKER"])


@app.task(bind=True)
def work(task, ending):
    caller = current_caller()
    with provider.get_tracer("tasks").start_as_current_span("inside") as span:
        span.set_attribute("seen", f"{ending} {None if caller is None else caller.agent}")
    if ending == "retry" and not task.request.retries:
        raise task.retry(countdown=0)
    if ending == "raise":
        raise RuntimeError
