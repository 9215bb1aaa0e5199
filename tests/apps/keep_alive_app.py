"""FastAPI behind other middleware, which logs each request before ours has seen it."""

import common
from fastapi import FastAPI, Request
from fastapi.responses import Response, StreamingResponse

from agent_telemetry.http.asgi import CallerMiddleware


def create(*, decorated):
    api = FastAPI()
    api.add_middleware(CallerMiddleware)
    if decorated:  # This kind of middleware runs ours in a task of its own.
        api.middleware("http")(lambda request, call_next: call_next(request))

    @api.post("/{action}")
    async def act(action: str, request: Request):
        if action in ("read", "raise"):
            await request.body()
        if action == "raise":
            raise RuntimeError("in the view")
        if action == "stream":
            return StreamingResponse(common.chunks())
        return Response(status_code=503 if action == "down" else 200)

    return api


common.set_up()
apis = {"plain": create(decorated=False), "decorated": create(decorated=True)}


async def app(scope, receive, send):
    """The query is `API-TAG`. A request for /refused never reaches our middleware."""
    query = scope["query_string"].decode()
    common.log.warning("entering ?%s", query)
    inner = Response(status_code=403) if scope["path"] == "/refused" else apis[query.split("-")[0]]
    await inner(scope, receive, send)
