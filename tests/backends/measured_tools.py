"""The docs' metrics for MCP tools, over the known calls, which each POST to /play makes again."""

import runpy
import sys

import known_tools
import uvicorn
from fastapi import FastAPI, Response
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.metrics import set_meter_provider
from opentelemetry.sdk.metrics import MeterProvider
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agent_telemetry.mcp import instrument

folder, port = sys.argv[1:]
set_meter_provider(MeterProvider([PrometheusMetricReader()]))
measure = runpy.run_path(f"{folder}/tool_metrics.py")["measure"]
events = []
instrument(known_tools.server, emit=events.append)
app = FastAPI()


# Both are async, and the events are measured together, so no scrape sees half of the calls.
@app.post("/play")
async def play():
    await known_tools.main()
    while events:
        measure(events.pop())


@app.get("/metrics")
async def metrics():
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


uvicorn.run(app, port=int(port))
