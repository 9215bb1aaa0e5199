"""What docs/http-recipes.md promises, beyond the output that it shows."""

import asyncio
import re
import socket
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import requests
from aiohttp import ClientSession, TCPConnector, web
from aiohttp.test_utils import TestServer as AiohttpServer
from support import PATIENCE, ROOT, needs_gunicorn, serve

from agent_telemetry.http import client_headers, current_caller

PAGE = (ROOT / "docs/http-recipes.md").read_text("utf-8")


def source(name):
    return re.search(rf"```python\n(# {re.escape(name)}\n.*?)```", PAGE, re.DOTALL)[1]


def recipe(name):
    module = types.ModuleType(name)
    exec(source(name), vars(module))
    return module


def test_aiohttp_sends_nothing_after_a_redirect_to_another_host():
    callers, seen = recipe("aiohttp_callers.py"), []

    async def hop(request):
        ours = any(name.startswith("Fly-") for name in request.headers)
        seen.append((current_caller().agent, ours))
        if request.path == "/first":
            raise web.HTTPFound(request.url.with_host("localhost").with_path("/second"))
        return web.Response()

    async def main():
        app = web.Application(middlewares=[callers.name_caller])
        app.router.add_get("/{step}", hop)
        connector = TCPConnector(family=socket.AF_INET)  # Our server is not on `::1`.
        session = ClientSession(connector=connector, middlewares=[callers.send_agent("127.0.0.1")])
        async with AiohttpServer(app) as server, session:
            (await session.get(server.make_url("/first"))).raise_for_status()

    asyncio.run(main())
    assert seen == [("claude-code", True), (None, False)]


@pytest.fixture
def grpc_address():
    def reply(request, context):
        return str(current_caller().agent).encode()

    def stream(request, context):
        yield reply(request, context)
        yield reply(request, context)

    methods = {
        "unary_unary": grpc.unary_unary_rpc_method_handler(reply),
        "stream_unary": grpc.stream_unary_rpc_method_handler(reply),
        "unary_stream": grpc.unary_stream_rpc_method_handler(stream),
        "stream_stream": grpc.stream_stream_rpc_method_handler(stream),
    }
    service = grpc.method_handlers_generic_handler("Api", methods)
    with ThreadPoolExecutor(1) as one_thread:
        server = grpc.server(one_thread, [service], [recipe("grpc_callers.py").CallerInterceptor()])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        yield f"127.0.0.1:{port}"
        server.stop(None).wait()


@pytest.mark.parametrize("kind", ["unary_unary", "stream_unary", "unary_stream", "stream_stream"])
def test_grpc_names_the_caller_by_either_means_in_each_kind_of_call(grpc_address, kind):
    callers = recipe("grpc_callers.py")

    def call(options=None, metadata=None):
        request = iter([b""]) if kind.startswith("stream") else b""
        with grpc.insecure_channel(grpc_address, options) as channel:
            answer = getattr(channel, kind)(f"/Api/{kind}")(
                request, metadata=metadata, timeout=PATIENCE
            )
            return set(answer) if kind.endswith("stream") else {answer}

    assert call(options=callers.OPTIONS) == {b"claude-code"}
    assert call(metadata=callers.METADATA) == {b"claude-code"}
    assert call() == {b"None"}


def test_grpc_refuses_capitals_and_still_reports_a_missing_method(grpc_address):
    with grpc.insecure_channel(grpc_address) as channel:
        with pytest.raises(grpc.RpcError, match="Invalid metadata"):
            channel.unary_unary("/Api/unary_unary")(b"", metadata=[*client_headers().items()])
        with pytest.raises(grpc.RpcError) as failure:
            channel.unary_unary("/Api/missing")(b"", timeout=PATIENCE)
    assert failure.value.code() == grpc.StatusCode.UNIMPLEMENTED


LOGGED_APP = """
import logging
from agent_telemetry import AgentFilter
from agent_telemetry.http.wsgi import CallerMiddleware

logging.root.addFilter(AgentFilter(caller=True))
(handler,) = logging.getLogger("gunicorn.access").handlers
handler.setFormatter(logging.Formatter("%(message)s filter=%(ai_agent_caller_name)s"))

def bare(environ, start_response):
    if environ["PATH_INFO"] == "/broken":
        raise RuntimeError
    start_response("200 OK", [])
    return [b"ok"]

wrapped = CallerMiddleware(bare)
"""


@needs_gunicorn
@pytest.mark.parametrize("app", ["bare", "wrapped"])
@pytest.mark.parametrize("worker", ["sync", "gthread"])
def test_gunicorns_access_line_names_the_caller(worker, app, tmp_path):
    (tmp_path / "gunicorn.conf.py").write_text(source("gunicorn.conf.py"), "utf-8")
    (tmp_path / "logged.py").write_text(LOGGED_APP, "utf-8")
    flags = [f"--config={tmp_path}/gunicorn.conf.py", f"--pythonpath={tmp_path}", "-k", worker]
    flags.append(f"--keep-alive={PATIENCE}")
    calls = [
        ("/v1/apps", {"User-Agent": "a/1 AI-Agent/codex"}, 200, "codex"),
        ("/v1/apps", {}, 200, "none"),
        ("/v1/apps", {"User-Agent": "a/1 AI-Agent/unheard-of"}, 200, "other"),
        ("/broken", client_headers(), 500, "claude-code"),
    ]
    command = [sys.executable, "-m", "gunicorn", "--bind=127.0.0.1:{port}", *flags, f"logged:{app}"]
    with serve(*command) as server, requests.Session() as session:
        for count, (path, headers, status, name) in enumerate(calls, 1):
            assert session.get(server.url + path, headers=headers).status_code == status
            line = server.lines(" caller=", count)[-1]
            assert line == f'"GET {path} HTTP/1.1" {status} caller={name} filter={name}'
