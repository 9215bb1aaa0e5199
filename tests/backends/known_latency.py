"""The docs' measured server, on a clock that only its handler moves, so each duration is known."""

import runpy
import sys
import time

import uvicorn
from fastapi import HTTPException, Request

folder, port = sys.argv[1:]
app = runpy.run_path(f"{folder}/measured.py")["app"]
now = 0.0


@app.get("/v1/apps/{name}")
def show_app(name: str, request: Request):
    global now
    if name == "broken":
        now += 2
        raise HTTPException(503)
    now += 0.02 if "Fly-Client-Interactive" in request.headers else 0.2


time.perf_counter = lambda: now
uvicorn.run(app, port=int(port))
