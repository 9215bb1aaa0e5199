"""Routes and options, in process."""

import asyncio
import contextlib
import functools
import io
import pickle
import types
from wsgiref.util import FileWrapper, setup_testing_defaults

import flask
import httpx
import litestar
import pytest
from fastapi import APIRouter, FastAPI, WebSocket
from fastapi.testclient import TestClient
from prometheus_client import CollectorRegistry
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route
from support import python
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.test import Client

from agent_telemetry._guard import guard
from agent_telemetry.http import Caller, asgi, bind_caller, current_caller, wsgi
from agent_telemetry.http.prometheus import RequestCounter

ACME = {"Acme-Client-Interactive": "false", "Acme-Client-Agent": "codex"}


class Paths(list):
    def observe(self, request):
        self.append(request.path)
        self.last = request


class FiveArguments:
    def observe(self, method, template, path, headers, status):
        return True


@pytest.fixture
def registry():
    return CollectorRegistry()


def counted(registry):
    samples = [s for family in registry.collect() for s in family.samples if "total" in s.name]
    return [tuple(s.labels[key] for key in ("route", "agent", "status")) for s in samples]


def nested_app():
    inner, outer, app, sub = APIRouter(prefix="/in"), APIRouter(), FastAPI(), FastAPI()
    inner.get("/{item}")(lambda: "ok")
    inner.post("/new")(lambda: "ok")
    outer.include_router(inner, prefix="/out")
    sub.include_router(inner)
    app.include_router(outer, prefix="/v1")
    app.mount("/t/{tenant}", sub)
    app.mount("/static", PlainTextResponse("ok"))
    leaf = Route("/{leaf}", lambda request: PlainTextResponse("ok"))
    app.mount("/s", Starlette(routes=[Mount("/{a}", routes=[leaf])]))
    return app


@pytest.mark.parametrize("root_path", ["", "/proxy"])
@pytest.mark.parametrize(
    ("request_line", "route"),
    [
        ("GET /v1/out/in/7", "GET /v1/out/in/{item}"),
        ("POST /v1/out/in/new", "POST /v1/out/in/new"),
        ("GET /t/CANARY/in/7", "GET /t/{tenant}/in/{item}"),
        ("GET /t/CANARY/nothing", "GET unmatched"),
        ("GET /static/CANARY.css", "GET /static/{path}"),
        ("GET /s/CANARY/CANARY", "GET /s/{a}/{leaf}"),
        ("BREW /v1/nothing", "UNKNOWN unmatched"),
    ],
)
def test_a_route_has_its_prefixes_and_no_raw_value(registry, request_line, route, root_path):
    counter = RequestCounter("api", ["/v1", "/t", "/s", "/static"], registry=registry)
    app = asgi.CallerMiddleware(nested_app(), counter=counter, header_prefix="Acme")
    method, path = request_line.split()
    TestClient(app, root_path=root_path).request(method, root_path + path, headers=ACME)
    assert [labels[:2] for labels in counted(registry)] == [(route, "codex")]


def litestar_app(**options):
    @litestar.get(["/users/{number:int}", "/me"])
    async def user() -> str:
        return "ok"

    @litestar.asgi(["/files", "/more/files"], is_mount=True, copy_scope=False)
    async def files(scope: dict, receive: object, send: object) -> None:
        await PlainTextResponse("ok")(scope, receive, send)

    @litestar.asgi("/old", is_mount=True, copy_scope=False)
    async def old(scope: dict, receive: object, send: object) -> None:
        leaf = Route("/{leaf}/", lambda request: PlainTextResponse("ok"))
        await Starlette(routes=[leaf])(scope, receive, send)

    router = litestar.Router("/v1", route_handlers=[user, files, old])
    return litestar.Litestar([router], logging_config=None, **options)


@pytest.mark.parametrize("place", ["around", "behind a proxy", "inside", "around a mount"])
@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("/v1/users/7", "/v1/users/{number}"),
        ("/v1/me/", "/v1/me"),
        ("/v1/files/CANARY", "/v1/files/{path}"),
        ("/v1/more/files/CANARY", "/v1/more/files/{path}"),
    ],
)
def test_litestars_route_is_its_template(registry, place, path, template):
    counter = RequestCounter("api", ["/v1", "/t"], registry=registry)
    middleware = functools.partial(asgi.CallerMiddleware, counter=counter, header_prefix="Acme")
    root_path = "/proxy" if place == "behind a proxy" else ""
    if place == "inside":
        app = litestar_app(middleware=[middleware])
    elif place == "around a mount":
        app = middleware(Starlette(routes=[Mount("/t/{tenant}", litestar_app())]))
        path, template = f"/t/CANARY{path}", f"/t/{{tenant}}{template}"
    else:
        app = middleware(litestar_app())
    assert TestClient(app, root_path=root_path).get(root_path + path, headers=ACME).text == "ok"
    assert counted(registry) == [(f"GET {template}", "codex", "2xx")]


@pytest.mark.parametrize(
    ("path", "route", "status"),
    [("/v1/CANARY", "GET unmatched", "4xx"), ("/v1/old/CANARY", "GET /v1/old/{leaf}/", "2xx")],
)
def test_what_litestar_does_not_serve_itself(registry, path, route, status):
    counter = RequestCounter("api", ["/v1"], registry=registry)
    TestClient(asgi.CallerMiddleware(litestar_app(), counter=counter)).get(path)
    assert counted(registry) == [(route, "none", status)]


@pytest.mark.parametrize(
    ("path", "route", "status"),
    [
        ("/apps/shop", "GET /apps/<name>", "2xx"),
        ("/v1/apps/shop", "GET /v1/apps/<name>", "2xx"),
        ("/v1/in/apps/shop", "GET /v1/in/apps/<name>", "2xx"),
        ("/v1/apps/raise", "GET /v1/apps/<name>", "5xx"),
        ("/v1/CANARY", "GET unmatched", "4xx"),
    ],
)
def test_a_mounted_flask_route_has_its_prefixes_and_no_raw_value(registry, path, route, status):
    outer, middle, inner = apps = [flask.Flask("app") for _ in range(3)]
    for app in apps:
        app.testing = True
        app.get("/apps/<name>")(lambda name: 1 / 0 if name == "raise" else "ok")
    mounts = {"/v1": DispatcherMiddleware(middle, {"/in": inner})}
    proxied = ProxyFix(DispatcherMiddleware(outer, mounts), x_prefix=1)
    app = wsgi.CallerMiddleware(proxied, counter=RequestCounter("api", ["/"], registry=registry))
    with contextlib.suppress(ZeroDivisionError):
        Client(app).get(path, headers={"X-Forwarded-Prefix": "/CANARY"}).close()
    assert counted(registry) == [(route, "none", status)]


def test_lifespan_passes_and_a_websocket_has_its_caller(registry):
    app = FastAPI()
    app.add_middleware(asgi.CallerMiddleware, counter=RequestCounter("a", ["/"], registry=registry))

    @app.websocket("/ws")
    async def talk(socket: WebSocket):
        await socket.accept()
        await socket.send_text(current_caller().agent)

    headers = {"User-Agent": "opencode/1.0"}
    with TestClient(app) as client, client.websocket_connect("/ws", headers=headers) as socket:
        assert socket.receive_text() == "opencode"
    assert counted(registry) == []


def test_an_exception_that_flask_lets_through_is_a_5xx_on_its_route(registry):
    app = flask.Flask("app")
    app.testing = True
    app.get("/apps/<name>")(lambda name: 1 / 0)
    counter = RequestCounter("api", ["/"], registry=registry)
    app.wsgi_app = wsgi.CallerMiddleware(app.wsgi_app, counter=counter, header_prefix="Acme")
    with pytest.raises(ZeroDivisionError):
        app.test_client().get("/apps/shop", headers=ACME)
    assert counted(registry) == [("GET /apps/<name>", "codex", "5xx")]
    assert current_caller() is None


def call_wsgi(body, registry):
    def app(environ, start_response):
        start_response("200 OK", [])
        return body

    environ = {"HTTP_USER_AGENT": "pi/1", "wsgi.file_wrapper": FileWrapper}
    setup_testing_defaults(environ)
    counter = RequestCounter("api", ["/"], registry=registry)
    return wsgi.CallerMiddleware(app, counter=counter)(environ, lambda *_: None)


@pytest.mark.parametrize("body", [[b"ok"], FileWrapper(io.BytesIO(b"ok"))])
def test_a_finished_wsgi_body_reaches_the_server_as_it_is(registry, body):
    assert call_wsgi(body, registry) is body
    assert counted(registry) == [("GET unmatched", "pi", "2xx")]


def test_closing_a_wsgi_body_early_runs_with_the_caller(registry):
    callers = []

    def body():
        try:
            yield from [b"a", b"b"]
        finally:
            callers.append(current_caller())

    response = call_wsgi(body(), registry)
    next(iter(response))
    callers.append(current_caller())
    response.close()
    assert callers == [None, Caller("pi", "agent", "1")]
    assert counted(registry) == [("GET unmatched", "pi", "2xx")]


def test_django_takes_its_prefix_from_settings():
    code = f"""
        import django
        from django.conf import settings
        settings.configure(AGENT_TELEMETRY_HEADER_PREFIX="Acme")
        from django.http import HttpResponse
        from django.test import RequestFactory
        from agent_telemetry.http import current_caller, django as ours
        middleware = ours.CallerMiddleware(lambda request: HttpResponse(current_caller().agent))
        print(middleware(RequestFactory().get("/", headers={ACME})).content, current_caller())
    """
    assert python(code) == "b'codex' None"


@pytest.mark.parametrize("middleware", [asgi.CallerMiddleware, wsgi.CallerMiddleware])
def test_wrong_options_raise_at_set_up(middleware):
    with pytest.raises(TypeError, match="RequestCounter"):
        middleware(None, counter=RequestCounter.__name__)
    for prefix in ("A B", "Acme-"):
        with pytest.raises(ValueError, match="header_prefix"):
            middleware(None, header_prefix=prefix)


@pytest.mark.parametrize("middleware", [asgi.CallerMiddleware, wsgi.CallerMiddleware])
@pytest.mark.parametrize(
    ("counter", "message"),
    [
        (FiveArguments(), r"Replace observe\(method, .* with observe\(request\)"),
        ([Paths(), FiveArguments()], "FiveArguments.observe must take one argument"),
        ([Paths(), None], "not NoneType"),
        (Paths, "an instance of Paths"),
        (types.SimpleNamespace(observe=asyncio.sleep), "must not be async"),
    ],
)
def test_a_wrong_counter_raises_at_set_up(middleware, counter, message):
    with pytest.raises(TypeError, match=message):
        middleware(None, counter=counter)


def test_a_failing_counter_stops_neither_the_others_nor_the_response():
    first, last = Paths(), Paths()
    broken = types.SimpleNamespace(observe=lambda request: 1 / 0)
    app = asgi.CallerMiddleware(PlainTextResponse("ok"), counter=[first, broken, last])
    assert TestClient(app).get("/a").text == "ok"
    assert first == last == ["/a"]
    assert guard.faults.pop().startswith("ZeroDivisionError")


def test_a_pickled_middleware_keeps_its_options():
    app = asgi.CallerMiddleware(PlainTextResponse("ok"), counter=Paths(), header_prefix="Acme")
    copy = pickle.loads(pickle.dumps(app))
    TestClient(copy).get("/a", headers=ACME)
    (counter,) = copy._observer.counters
    assert (counter, counter.last.caller.agent) == (["/a"], "codex")


def test_django_takes_a_list_of_counters_and_dotted_paths():
    code = """
        import sys, types
        from django.conf import settings
        own = types.SimpleNamespace(observe=lambda request: print(request.status))
        sys.modules["counters"] = types.SimpleNamespace(own=own)
        settings.configure(AGENT_TELEMETRY_COUNTER=[own, "counters.own"])
        from django.http import HttpResponse
        from django.test import RequestFactory
        from agent_telemetry.http.django import CallerMiddleware
        CallerMiddleware(lambda request: HttpResponse(status=201))(RequestFactory().get("/"))
    """
    assert python(code).split() == ["201", "201"]


def test_flasks_test_client_can_stream_with_its_context():
    app = flask.Flask("app")
    app.wsgi_app = wsgi.CallerMiddleware(app.wsgi_app)

    @app.get("/")
    def stream():
        return flask.stream_with_context(
            f"{flask.request.path}{current_caller().agent}" for _ in "ab"
        )

    with app.test_client() as client:
        assert client.get("/", headers={"User-Agent": "pi/1"}).text == "/pi/pi"


def test_a_wsgi_body_keeps_its_own_binding_from_chunk_to_chunk(registry):
    def body():
        with bind_caller(Caller("codex", "agent")):
            yield from (current_caller().agent for _ in "ab")
        yield current_caller().agent

    assert list(call_wsgi(body(), registry)) == ["codex", "codex", "pi"]
    assert current_caller() is None


@pytest.mark.parametrize("path", ["/slow", "/raise"])
def test_no_caller_stays_on_the_task_that_called_an_asgi_app(registry, path):
    app = FastAPI()
    app.add_middleware(asgi.CallerMiddleware, counter=RequestCounter("a", ["/"], registry=registry))
    app.get("/raise")(lambda: 1 / 0)

    @app.get("/slow")
    async def slow():
        tasks[0].cancel()
        await asyncio.sleep(60)

    async def call():
        tasks.append(asyncio.current_task())
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            with contextlib.suppress(asyncio.CancelledError, ZeroDivisionError):
                await client.get(f"http://app{path}", headers={"User-Agent": "pi/1"})
        return current_caller()

    tasks = []
    assert asyncio.run(call()) is None
    assert counted(registry) == [(f"GET {path}", "pi", "5xx")]
