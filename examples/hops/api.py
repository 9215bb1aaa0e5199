"""The API, which speaks for its caller to the billing service and to the worker."""

import os

import jobs
import requests
from fastapi import FastAPI
from logs import json_logger
from opentelemetry.propagate import inject

from agent_telemetry import AgentFilter
from agent_telemetry.http import caller_headers, instrument
from agent_telemetry.http.asgi import CallerMiddleware

log = json_logger("api")
log.addFilter(AgentFilter(caller=True, conversation=True))
billing = instrument(requests.Session(), hosts=["127.0.0.1"], forward=True, conversation=True)
app = FastAPI()
app.add_middleware(CallerMiddleware)


@app.delete("/apps")
def delete_app(name: str):
    log.info("deleting %s", name)
    billing.delete(f"{os.environ['HOPS_BILLING']}/plans", params={"name": name}).raise_for_status()
    headers = caller_headers()
    inject(headers)  # The trace goes on in the worker too.
    jobs.put(name, headers)
