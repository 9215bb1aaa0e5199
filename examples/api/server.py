"""A small API whose log lines, spans and /metrics name the agent that called it.

Run it with: uvicorn --app-dir examples/api server:app
"""

import logging

from fastapi import FastAPI, HTTPException, Response
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agent_telemetry import AgentFilter
from agent_telemetry.http.asgi import CallerMiddleware
from agent_telemetry.http.prometheus import RequestCounter

logging.basicConfig(level=logging.INFO, format="%(message)s caller=%(ai_agent_caller_name)s")
logging.getLogger().addFilter(AgentFilter(caller=True))
log = logging.getLogger("api")

app = FastAPI()
app.add_middleware(CallerMiddleware, counter=RequestCounter("example-api", ["/v1"]))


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
    return {"name": name, "status": "running"}


@app.get("/metrics")
def metrics():
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
