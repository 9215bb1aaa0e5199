"""The docs' measured server, on a clock that only its handler moves, so each duration is known."""

import time

from fastapi import HTTPException, Request
from measured import app

now = 0.0


@app.get("/v1/apps/{name}")
def show_app(name: str, request: Request):
    global now
    if name == "broken":
        now += 2
        raise HTTPException(503)
    if name == "missing":
        now += 0.2
        raise HTTPException(404)
    now += 0.02 if "Fly-Client-Interactive" in request.headers else 0.2


time.perf_counter = lambda: now
