"""The same applications and requests, with our middleware and without it, on real servers."""

import contextlib
import difflib
import functools
import http.client
import json
import pprint
import sys

import pytest
from support import PATIENCE, needs_gunicorn, needs_uwsgi, serve

# Each has one thread, so that the next request meets whatever the last one left in its context.
GUNICORN = ["gunicorn", "--bind=127.0.0.1:{port}", f"--timeout={PATIENCE}", "twin_apps:wsgi"]
UWSGI = ["uwsgi", "--http-socket=127.0.0.1:{port}", "--die-on-term", f"--home={sys.prefix}"]
UVICORN = [sys.executable, "-m", "uvicorn", "--host=127.0.0.1", "--port={port}", "--loop=asyncio"]
# The connections are counted, so no server may close one for being idle.
SERVERS = {
    "gunicorn": GUNICORN,
    "gunicorn-keep-alive": [*GUNICORN, "--worker-class=gthread", f"--keep-alive={PATIENCE}"],
    "uwsgi": [*UWSGI, "--module=twin_apps:wsgi"],
    "uvicorn": [*UVICORN, "--lifespan=off", f"--timeout-keep-alive={PATIENCE}", "twin_apps:asgi"],
}
NEEDS = {"gunicorn": needs_gunicorn, "uwsgi": needs_uwsgi}
WSGI_APPS = ["bare", "flask", "django", "wrapped-django"]
ASGI_APPS = ["fastapi", "django", "wrapped-django"]
ACTIONS = ["text", "empty", "file", "no/route", "raise", "raise-frozen"]
ACTIONS += ["stream", "stream-sync", "stream-empty", "stream-raise", "stream-raise-frozen"]
BARE_ACTIONS = ["write", "one-item", "close-raise", "late-start", "restart"]


class Client(http.client.HTTPConnection):
    connections = 0

    def connect(self):
        self.connections += 1
        super().connect()

    def fetch(self, method, path):
        conversation = {"Fly-Client-Conversation": "0123456789abcdef"} if method == "GET" else {}
        self.request(method, path, headers={"User-Agent": "a/1 AI-Agent/codex"} | conversation)
        return self.getresponse()


def observe(server, method, path):
    """All that the client, an outer middleware and the next request can tell of one request."""
    seen = {}
    with contextlib.closing(Client("127.0.0.1", server.port, timeout=PATIENCE)) as client:
        try:
            response = client.fetch(method, path)
            seen["status"] = response.version, response.status, response.reason
            seen["headers"] = [pair for pair in response.getheaders() if pair[0].lower() != "date"]
            seen["body"] = response.read()
        except (http.client.HTTPException, ConnectionError) as error:
            seen["broken"] = repr(error)
            client.close()
        if ("server", "uvicorn") in seen.get("headers", []):
            # A client can have the whole response before the application ends. Its next request
            # would then count as pipelined, and start in another context, by timing alone.
            with contextlib.closing(Client("127.0.0.1", server.port, timeout=PATIENCE)) as other:
                other.fetch("GET", "/idle").read()
        try:
            notes = client.fetch("GET", "/notes")
        except (http.client.HTTPException, ConnectionError):  # The server closed it unannounced.
            client.close()
            notes = client.fetch("GET", "/notes")
        return seen | {"notes": json.load(notes), "connections": client.connections}


def difference(plain, ours):
    lines = (pprint.pformat(each).splitlines() for each in (plain, ours))
    return "\n".join(difflib.unified_diff(*lines, "without us", "with us", lineterm=""))


@pytest.fixture(scope="module")
def start_twins():
    """Starts a server without us and with us, the first time that a test asks for it."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def start(name):
            environments = [{"INSTRUMENTED": value} for value in ("", "1")]
            return [stack.enter_context(serve(*SERVERS[name], env=env)) for env in environments]

        yield start


def cases():
    for server in SERVERS:
        for app in ASGI_APPS if server == "uvicorn" else WSGI_APPS:
            for action in ACTIONS + (BARE_ACTIONS if app == "bare" else []):
                yield pytest.param(
                    server, f"/{app}/{action}", marks=NEEDS.get(SERVERS[server][0], ())
                )


@pytest.mark.parametrize(("name", "path"), list(cases()))
def test_a_request_goes_the_same_way_with_and_without_us(start_twins, name, path):
    twins = start_twins(name)
    requests = [("HEAD", path), ("GET", f"{path}?drain"), ("GET", path)]
    plain, ours = ([observe(server, *each) for each in requests] for server in twins)
    assert ours == plain, difference(plain, ours)
    if path.endswith("/text"):  # The twins do work, and do differ in having our middleware.
        assert ours[-1]["body"] == b"hello"
        assert [server.lines("VIEW")[-1] for server in twins] == ["VIEW None", "VIEW codex"]
