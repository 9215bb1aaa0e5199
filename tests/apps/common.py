"""What the test servers share."""

import logging
from pathlib import Path

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from prometheus_client import CollectorRegistry, generate_latest, multiprocess

from agent_telemetry import AgentFilter
from agent_telemetry.http import current_caller
from agent_telemetry.http.prometheus import RequestCounter

FILE = Path(__file__)
counter = RequestCounter("api", ["/v1"], registry=None)
log = logging.getLogger("app")


def set_up():
    logging.basicConfig(format="LOG %(name)s caller=%(ai_agent_caller_name)s %(message)s")
    logging.root.addFilter(AgentFilter(caller=True))
    for name in ("uvicorn", "uvicorn.access", "gunicorn.error", "gunicorn.access"):
        logging.getLogger(name).handlers.clear()
        logging.getLogger(name).propagate = True

    def one_line(span):
        ours = (span.attributes.get(f"ai_agent.caller.{key}") for key in ("name", "operator"))
        return f"SPAN {span.kind.name} {' '.join(map(str, ours))}\n"

    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=one_line)))
    trace.set_tracer_provider(provider)


def caller():
    return str(current_caller().agent)


def apology():
    """The body of each framework's 500 handler."""
    return f"sorry, {caller()}"


def chunks(fail=False):
    for _ in range(3):
        yield f"{caller()};"
    if fail:
        raise RuntimeError("in mid-stream")


def metrics():
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    return generate_latest(registry)
