"""The same tools on each kind of server that is installed. Run: KIND TRANSPORT [PORT]."""

import asyncio
import contextlib
import functools
import importlib.util
import inspect
import json
import logging
import os
import sys
import threading
import time

import anyio
import structlog
import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

from agent_telemetry import AgentFilter
from agent_telemetry.http import current_caller
from agent_telemetry.mcp import instrument
from agent_telemetry.otel import CallerSpanProcessor
from agent_telemetry.structlog import AgentProcessor

SDK2 = importlib.util.find_spec("mcp_types") is not None
KINDS = ["high", "low", *(["fastmcp"] if importlib.util.find_spec("fastmcp") else [])]
# On Windows an append is a seek and then a write, so two threads can overwrite each other's line.
ONE_WRITER = threading.Lock()


def record(signal, fields):
    with ONE_WRITER, open(os.environ["RECORDS"], "a", encoding="utf-8") as file:
        file.write(json.dumps({"signal": signal, **fields}, default=str) + "\n")


def text(words):
    return [types.TextContent(type="text", text=words)]


def in_thread(note: str) -> str:
    logging.getLogger("shop").warning(note)
    events = structlog.wrap_logger(
        structlog.ReturnLogger(), [AgentProcessor(caller=True), lambda _, __, event: ((event,), {})]
    )
    record("structlog", events.info(note))
    trace.get_tracer("shop").start_span(note).end()
    return "unbound" if current_caller() is None else current_caller().agent or "none"


async def in_task(note: str) -> str:
    # Other clients' requests begin meanwhile. On Windows, the event loop's coarse clock can end a
    # sleep early, so the 50 ms are taken by the clock that measures the call.
    end = time.perf_counter() + 0.05
    while (left := end - time.perf_counter()) > 0:
        await anyio.sleep(left)
    return in_thread(note)


async def raises(note: str) -> str:
    raise ValueError(note)


async def waits(note: str) -> str:
    record("waiting", {})
    await anyio.sleep_forever()
    return note


def blocks(note: str) -> str:
    time.sleep(0.05)
    return note


def returns_once_cancelled(note: str) -> str:
    record("waiting", {})
    with contextlib.suppress(asyncio.CancelledError):
        while True:
            anyio.from_thread.check_cancelled()
            time.sleep(0.01)
    return note


TOOLS = {
    tool.__name__: tool
    for tool in (in_thread, in_task, raises, waits, blocks, returns_once_cancelled)
}


async def call_low_level(name, arguments):
    if not inspect.iscoroutinefunction(TOOLS[name]):
        return text(await anyio.to_thread.run_sync(functools.partial(TOOLS[name], **arguments)))
    return text(await TOOLS[name](**arguments))


def build(kind, prepare=instrument, stateless=False):
    """Build a server of this kind, and call `prepare` on it before any tool is added."""
    if kind == "low":
        server = Server("shop")
        prepare(server)
        add_low_level_handlers(server)
        return server
    if kind == "fastmcp":
        server = importlib.import_module("fastmcp").FastMCP("shop")
    elif SDK2:
        server = importlib.import_module("mcp.server.mcpserver").MCPServer("shop")
    else:
        module = importlib.import_module("mcp.server.fastmcp")
        server = module.FastMCP("shop", stateless_http=stateless)
    prepare(server)
    for tool in TOOLS.values():
        server.tool()(tool)
    return server


def add_low_level_handlers(server):
    tools = [types.Tool(name=name, inputSchema={"type": "object"}) for name in TOOLS]

    async def list_tools(*context_and_params):
        return types.ListToolsResult(tools=tools) if SDK2 else tools

    async def call_tool(context, params):
        return types.CallToolResult(content=await call_low_level(params.name, params.arguments))

    if SDK2:
        server.add_request_handler("tools/list", types.PaginatedRequestParams, list_tools)
        server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    else:
        server.list_tools()(lambda: list_tools())
        server.call_tool()(call_low_level)


def http_app(server, kind, stateless):
    if kind == "fastmcp":
        return server.http_app(path="/mcp", stateless_http=stateless)
    if SDK2:
        return server.streamable_http_app(stateless_http=stateless)
    if kind == "high":
        return server.streamable_http_app()
    manager = StreamableHTTPSessionManager(server, stateless=stateless)

    async def app(scope, receive, send):
        if scope["type"] == "http":
            return await manager.handle_request(scope, receive, send)
        async with manager.run():
            for stage in ("startup", "shutdown"):
                await receive()
                await send({"type": f"lifespan.{stage}.complete"})
        return None

    return app


async def run_low_level(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


class RecordLogs(logging.Handler):
    def emit(self, line):
        record("log", {**vars(line), "event": line.getMessage()})


class RecordSpans(SpanProcessor):
    def on_end(self, span):
        name = span.attributes.get("ai_agent.caller.name")
        record("span", {"event": span.name, "ai_agent_caller_name": name})


def main(kind, transport, port=None):
    provider = TracerProvider()
    if "NO_SPAN_PROCESSOR" not in os.environ:
        provider.add_span_processor(CallerSpanProcessor())
    provider.add_span_processor(RecordSpans())
    trace.set_tracer_provider(provider)

    def twice(server):
        for _ in range(2):
            instrument(server, emit=functools.partial(record, "event"), header_prefix="Acme")

    server = build(kind, twice, transport == "stateless")
    handler = RecordLogs(logging.WARNING)
    handler.addFilter(AgentFilter(caller=True))
    for name in ("shop", "mcp", "fastmcp"):
        logging.getLogger(name).addHandler(handler)
    if port:
        app = http_app(server, kind, transport == "stateless")
        # An idle connection is the client's to close, or it could be closed under a request.
        uvicorn.run(app, port=int(port), timeout_keep_alive=3600, timeout_graceful_shutdown=1)
    elif kind == "low":
        anyio.run(run_low_level, server)
    else:
        server.run()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
