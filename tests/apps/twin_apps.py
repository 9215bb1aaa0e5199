"""Four applications that run with our middleware or without it, as INSTRUMENTED says.

A path is /APPLICATION/ACTION. The outermost layer, `wsgi` or `asgi`, takes notes of what it can
see of each request, and hands them over at /notes.
"""

import asyncio
import dataclasses
import io
import json
import os
from contextvars import ContextVar
from pathlib import Path

import fastapi
import flask
from django import http
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.cache import caches
from django.core.wsgi import get_wsgi_application
from django.urls import path

from agent_telemetry.http import asgi as our_asgi
from agent_telemetry.http import current_caller
from agent_telemetry.http import wsgi as our_wsgi
from agent_telemetry.http.prometheus import RequestCounter

INSTRUMENTED = bool(os.environ["INSTRUMENTED"])
FILE = Path(__file__)
BODIES = {"text": b"hello", "empty": b""}
counter = RequestCounter("twin", ["/"], registry=None)
mark = ContextVar("mark", default=None)
notes, raised, running = [], [], set()
cache_clients, known_cache_clients = set(), set()


class RefusedError(Exception):
    def __init__(self):
        self.code = 7


@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    code: int = 7


def fail(action):
    raised.append(FrozenError() if "frozen" in action else RefusedError())
    raise raised[-1]


def begin(action):
    """What every view does first."""
    mark.set(action)
    print("VIEW", getattr(current_caller(), "agent", None))
    if action in ("raise", "raise-frozen"):
        fail(action)


def chunks(action):
    token = mark.set(f"{mark.get()} streaming")
    try:
        yield from [] if action == "stream-empty" else [b"one", b"", b"two"]
        if "raise" in action:
            fail(action)
        mark.reset(token)  # This raises in any context but the one that made the token.
    finally:
        notes.append("stream ended")


async def async_chunks(action):
    for chunk in chunks(action):
        yield chunk


class OneItem(list):
    """A server may ask a body for its length, and must close it."""

    def close(self):
        mark.set("closed")
        notes.append("closed")
        if self == [b"close-raise"]:
            fail("close")


def bare_app(environ, start_response):
    action = environ["PATH_INFO"].rpartition("/")[2]
    begin(action)
    if action == "late-start":
        return (start_response("200 OK", []) and chunk for chunk in [b"late"])
    write = start_response("200 OK", [("Content-Type", "text/plain")])
    if action == "restart":
        start_response("503 Sorry", [], (RefusedError, RefusedError(), None))
    if action == "write":
        write(b"written")
    if action == "file":
        return environ["wsgi.file_wrapper"](FILE.open("rb"))
    if action.startswith("stream"):
        return chunks(action)
    if action in ("one-item", "close-raise"):
        return OneItem([action.encode()])
    return [] if action == "empty" else [b"hello"]


flask_app = flask.Flask(__name__)
flask_app.config["PROPAGATE_EXCEPTIONS"] = True


@flask_app.get("/flask/<action>")
def flask_view(action):
    begin(action)
    if action.startswith("stream"):
        return flask.stream_with_context(chunks(action))
    return flask.send_file(FILE) if action == "file" else BODIES.get(action, b"")


fastapi_app = fastapi.FastAPI()


@fastapi_app.api_route("/fastapi/{action}", methods=["GET", "HEAD"])
async def fastapi_view(action: str):
    begin(action)
    if action.startswith("stream"):
        return fastapi.responses.StreamingResponse(async_chunks(action))
    if action == "file":
        return fastapi.responses.FileResponse(FILE)
    return fastapi.Response(BODIES.get(action))


def django_view(request, action):
    cache_clients.add(caches["default"])  # With Redis, each of these is a connection.
    begin(action)
    if action.startswith("stream"):
        is_async = hasattr(request, "scope") and action != "stream-sync"
        return http.StreamingHttpResponse((async_chunks if is_async else chunks)(action))
    if action == "file":
        return http.FileResponse(FILE.open("rb"))
    return http.HttpResponse(BODIES.get(action, b""))


urlpatterns = [path("django/<action>", django_view), path("wrapped-django/<action>", django_view)]
settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    DEBUG_PROPAGATE_EXCEPTIONS=True,
    MIDDLEWARE=["agent_telemetry.http.django.CallerMiddleware"] if INSTRUMENTED else [],
    AGENT_TELEMETRY_COUNTER=counter,
)
wsgi_apps = {"bare": bare_app, "flask": flask_app, "django": get_wsgi_application()}
asgi_apps = {"fastapi": fastapi_app, "django": get_asgi_application()}
wsgi_apps["wrapped-django"], asgi_apps["wrapped-django"] = wsgi_apps["django"], asgi_apps["django"]
if INSTRUMENTED:
    flask_app.wsgi_app = our_wsgi.CallerMiddleware(flask_app.wsgi_app, counter=counter)
    fastapi_app.add_middleware(our_asgi.CallerMiddleware, counter=counter)
    for name in ("bare", "wrapped-django"):
        wsgi_apps[name] = our_wsgi.CallerMiddleware(wsgi_apps[name], counter=counter)
    asgi_apps["wrapped-django"] = our_asgi.CallerMiddleware(asgi_apps["django"], counter=counter)


class Watching:
    """Notes the context variable, and any exception, at the end of a block."""

    def __enter__(self):
        pass

    def __exit__(self, kind, error, traceback):
        notes.append({"mark": mark.get()})
        if error:
            same = any(error is each for each in raised)
            notes.append({"raised": kind.__name__, "same": same, "vars": vars(error)})


def hand_over():
    """Also says what this request, the next on its connection, started with."""
    new = cache_clients - known_cache_clients
    known_cache_clients.update(new)
    last = {"mark": mark.get(), "caller": current_caller(), "new cache clients": len(new)}
    body = json.dumps([*notes, last], default=repr).encode()
    for kept in (notes, raised):
        kept.clear()
    return body


def drain(body):
    with Watching():
        try:
            for chunk in body:
                notes.append({"chunk": len(chunk), "mark": mark.get()})
                yield chunk
        finally:
            if hasattr(body, "close"):
                body.close()


def wsgi(environ, start_response):
    if environ["PATH_INFO"] == "/notes":
        start_response("200 OK", [])
        return [hand_over()]
    with Watching():
        body = wsgi_apps[environ["PATH_INFO"].split("/")[1]](environ, start_response)
    is_file = isinstance(body, io.IOBase) or type(body).__name__ == "FileWrapper"
    notes.append({"file": is_file, "length": len(body) if hasattr(body, "__len__") else None})
    # Otherwise the server gets the very body, and can take its short cuts.
    return drain(body) if environ["QUERY_STRING"] == "drain" else body


async def asgi(scope, receive, send):
    if scope["path"] in ("/idle", "/notes"):
        await asyncio.gather(*running, return_exceptions=True)
        body = hand_over() if scope["path"] == "/notes" else b""
        await fastapi.Response(body)(scope, receive, send)
        return

    async def watch(message):
        notes.append({"sent": message["type"], "mark": mark.get()})
        await send(message)

    running.add(task := asyncio.current_task())
    task.add_done_callback(running.discard)
    with Watching():
        await asgi_apps[scope["path"].split("/")[1]](scope, receive, watch)
