"""A request is counted as its client saw it."""

import asyncio
import contextlib
import queue
import socket
import sys
import threading

import flask
import pytest
import uvicorn
from fastapi import BackgroundTasks, FastAPI, Request, Response
from fastapi.responses import FileResponse, StreamingResponse
from support import PATIENCE, eventually
from werkzeug.test import create_environ

from agent_telemetry.http import asgi, wsgi


class Statuses(queue.Queue):
    def observe(self, request):
        self.put(request.status)


class Timeout:
    """Outside our middleware, it gives up on a view when the view says so."""

    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        view = asyncio.create_task(self.app(scope, receive, send))
        scope["time_out"] = view.cancel
        try:
            await view
        except asyncio.CancelledError:
            await Response(status_code=504)(scope, receive, send)


statuses, may_end, entered = Statuses(), threading.Event(), threading.Semaphore(0)
app = FastAPI()
app.add_middleware(asgi.CallerMiddleware, counter=statuses)
app.add_middleware(Timeout)


@app.get("/background/{kind}")
async def background(kind: str, tasks: BackgroundTasks):
    tasks.add_task(may_end.wait, PATIENCE)
    tasks.add_task(lambda: 1 / 0)
    responses = {"stream": StreamingResponse(iter("ab")), "file": FileResponse(__file__)}
    return responses.get(kind)


@app.get("/timeout")
async def timeout(request: Request):
    request.scope["time_out"]()
    await asyncio.sleep(PATIENCE)


@app.get("/timeout-in-stream")
async def timeout_in_stream(request: Request):
    async def rows():
        yield b"a"
        await timeout(request)

    return StreamingResponse(rows())


@app.get("/left/{then}")
async def left(then: str, request: Request):
    entered.release()
    while (await request.receive())["type"] != "http.disconnect":
        pass
    return {"answer": lambda: "ok", "raise": lambda: 1 / 0}[then]()


@app.get("/endless")
async def endless():
    async def rows():
        while True:
            yield b"a"
            await asyncio.sleep(0.01)

    return StreamingResponse(rows())


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        eventually(lambda: server.started)
        yield listener.getsockname()
        may_end.set()
        server.should_exit = True
        thread.join()
    assert statuses.empty()  # No request was counted twice.


@contextlib.contextmanager
def request_to(address, path):
    with socket.create_connection(address, PATIENCE) as client:
        client.sendall(f"GET {path} HTTP/1.1\r\nHost: shop\r\n\r\n".encode())
        yield client


@pytest.mark.parametrize(
    ("path", "sent", "counted"),
    [
        *((f"/background/{kind}", 200, 200) for kind in ("json", "stream", "file")),
        ("/timeout", 504, 500),
        ("/timeout-in-stream", 200, 500),
    ],
)
def test_a_client_that_stays(address, path, sent, counted):
    with request_to(address, path) as client:
        assert int(client.recv(100).split()[1]) == sent
        assert statuses.get(timeout=PATIENCE) == counted  # No background task has ended yet.


@pytest.mark.parametrize("then", ["answer", "raise"])
def test_a_client_that_left_before_the_response(address, then):
    with request_to(address, f"/left/{then}"):
        entered.acquire(timeout=PATIENCE)
    assert statuses.get(timeout=PATIENCE) == 499


def test_a_client_that_leaves_a_stream(address):
    with request_to(address, "/endless") as client:
        client.recv(100)
    assert statuses.get(timeout=PATIENCE) == 200


def test_an_exit_in_an_asgi_application_passes_and_is_no_499():
    async def exits(scope, receive, send):
        sys.exit(3)

    middleware = asgi.CallerMiddleware(exits, counter=(seen := Statuses()))
    with pytest.raises(SystemExit):
        middleware({"type": "http", "method": "GET", "path": "/"}, None, None).send(None)
    assert list(seen.queue) == [500]


def flask_body(view):
    app = flask.Flask("app")
    app.get("/")(view)
    middleware = wsgi.CallerMiddleware(app.wsgi_app, counter=(seen := Statuses()))
    return middleware(create_environ(), lambda *_: None), seen.queue


def test_a_wsgi_clean_up_that_fails_is_not_the_requests():
    response = flask.Response("whole")
    response.call_on_close(lambda: 1 / 0)
    body, counted = flask_body(lambda: response)
    assert next(iter(body)) == b"whole"  # A server may stop here, at the declared length.
    with pytest.raises(ZeroDivisionError):
        body.close()
    assert list(counted) == [200]


def test_a_workers_exit_in_a_wsgi_stream_passes_and_is_a_5xx():
    body, counted = flask_body(lambda: (sys.exit(1) for _ in "a"))
    with pytest.raises(SystemExit):
        list(body)
    assert list(counted) == [500]
