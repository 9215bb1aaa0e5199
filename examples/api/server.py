"""A small API whose log lines, spans and /metrics name the agent that called it.

Run it with: uvicorn --app-dir examples/api server:app --workers 2

The workers keep their counts in ./request-counts. Delete that folder to reset the counts.
"""

import logging
import os

# prometheus_client reads this variable at import. Without it, /metrics shows only one worker.
os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", "request-counts")

from fastapi import FastAPI, HTTPException, Response
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from agent_telemetry import AgentFilter
from agent_telemetry.http.asgi import CallerMiddleware
from agent_telemetry.http.prometheus import RequestCounter

logging.basicConfig(level=logging.INFO, format="%(message)s caller=%(ai_agent_caller_name)s")
logging.getLogger().addFilter(AgentFilter(caller=True))
log = logging.getLogger("api")

os.makedirs(os.environ["PROMETHEUS_MULTIPROC_DIR"], exist_ok=True)
all_workers = CollectorRegistry()
MultiProcessCollector(all_workers)

app = FastAPI()
app.add_middleware(CallerMiddleware, counter=RequestCounter("example-api", ["/v1"], registry=None))


def one_line(span):
    return f"span {span.name} caller={span.attributes.get('ai_agent.caller.name')}\n"


provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=one_line)))
FastAPIInstrumentor.instrument_app(app, tracer_provider=provider, exclude_spans=["send", "receive"])


@app.get("/v1/apps/{name}")
def show_app(name: str):
    log.info("looked up an app")
    if name == "broken":
        raise HTTPException(503)
    if name == "missing":
        raise HTTPException(404)
    return {"name": name, "status": "running"}


@app.get("/metrics")
def metrics():
    return Response(generate_latest(all_workers), media_type=CONTENT_TYPE_LATEST)
