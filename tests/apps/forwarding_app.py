"""A service that asks the one at NEXT who its caller is, through one shared client of each kind."""

import asyncio
import json
import os
import urllib.request

import httpx
import requests
from fastapi import FastAPI

from agent_telemetry.http import current_caller, instrument
from agent_telemetry.http.asgi import CallerMiddleware

WHO = f"{os.environ.get('NEXT')}/who"
through_httpx, through_requests, through_urllib = (
    instrument(client, hosts=["127.0.0.1"], forward=True, conversation=True)
    for client in (
        httpx.AsyncClient(timeout=None),
        requests.Session(),
        urllib.request.build_opener(),
    )
)
through_requests.headers["User-Agent"] = "claude-gateway/1.0"  # It looks like an LLM's client.
turns = asyncio.Semaphore(20)  # httpx's pool is slow with a long queue.
app = FastAPI()
app.add_middleware(CallerMiddleware)


@app.get("/who")
async def who():
    return vars(current_caller())


@app.get("/httpx")
async def ask_with_httpx():
    async with turns:
        return (await through_httpx.get(WHO)).json()


@app.get("/requests")
def ask_with_requests():
    return through_requests.get(WHO).json()


@app.get("/urllib")
def ask_with_urllib():
    with through_urllib.open(WHO) as response:
        return json.load(response)
