"""What each framework's one view does."""

import asyncio
import json
import os
import sys

import httpx
import httpx2
import requests
from auto_signals import work

NEXT_HOP = os.environ["NEXT_HOP"]
shared = httpx.Client(follow_redirects=True)


async def get_async(url):
    async with httpx.AsyncClient(follow_redirects=True, verify=False) as client:
        return await client.get(url)


CLIENTS = {
    "httpx": shared.get,
    "httpx2": httpx2.Client(follow_redirects=True).get,
    "async": lambda url: asyncio.run(get_async(url)),
    "requests": requests.get,
    "hand": lambda url: requests.get(url, headers={"Fly-Client-Agent": "by-hand"}),
}


def act(action):
    work()
    client, _, path = action.partition("-")
    if client in CLIENTS:
        return CLIENTS[client](f"{NEXT_HOP}/{path}").text
    if action == "fail":
        raise RuntimeError("failed")
    if action == "loaded":
        return json.dumps("agent_telemetry" in sys.modules)
    return "done"
