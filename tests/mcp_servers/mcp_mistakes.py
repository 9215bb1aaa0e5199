"""Servers whose tools invite mistakes, and a client for them. All of it runs on mcp 1.2 too."""

import asyncio
import importlib
import importlib.util
from importlib.metadata import version
from typing import Annotated

import anyio
import mcp
import pytest
from mcp import types
from mcp.server.lowlevel import Server
from mcp.shared.memory import create_client_server_memory_streams
from pydantic import AliasChoices, BaseModel, Field

from agent_telemetry.mcp import instrument

RELEASE = tuple(int(part) for part in version("mcp").split(".")[:2])
SDK2 = RELEASE >= (2,)
HAS_FASTMCP = importlib.util.find_spec("fastmcp") is not None
HIGH_LEVEL = ["official", *(["fastmcp", "mounted", "mounted child"] if HAS_FASTMCP else [])]
needs_fastmcp = pytest.mark.skipif(not HAS_FASTMCP, reason="needs fastmcp")


class Page(BaseModel):
    query: int


def sdk(kind):
    """Return the module that has the server class and the Context of this kind of server."""
    official = "mcp.server.mcpserver" if SDK2 else "mcp.server.fastmcp"
    return importlib.import_module(official if kind == "official" else "fastmcp")


def high_level(kind):
    module = sdk(kind)
    server = (getattr(module, "MCPServer", None) or module.FastMCP)("library")

    @server.tool()
    def search(query: str, count: int = 1, labels: dict[str, int] | None = None) -> str:
        return f"{query} {count}"

    @server.tool()
    def shelve(isbn: int, page: Page | None = None) -> str:
        return "shelved"

    @server.tool()
    def aliased(
        path: Annotated[str, Field(validation_alias=AliasChoices("path", "file"))],
        fails: bool = False,
    ) -> str:
        return {False: path}[fails]

    @server.tool()
    async def with_context(query: str, ctx: module.Context) -> str:
        return query

    @server.tool()
    def crashes(query: str = "") -> str:
        raise KeyError(query) from OSError()

    @server.tool()
    def validates(query: str) -> str:
        return str(Page(query=query))

    @server.tool()
    async def delegates(count: str, tool: str = "search") -> str:
        return str(await server.call_tool(tool, {"query": "a", "count": count, "format": "x"}))

    return server


def low_level(schemas):
    """Return a server with a tool for each schema. A tool fails if it lacks `query`."""
    server = Server("library")
    tools = [types.Tool(name=name, inputSchema=schema) for name, schema in schemas.items()]

    async def list_tools(*context_and_params):
        return types.ListToolsResult(tools=tools) if SDK2 else tools

    async def call_tool(name, arguments):
        return [types.TextContent(type="text", text=f"{schemas[name]} {arguments['query']}")]

    async def call_tool_of_sdk2(context, params):
        return types.CallToolResult(content=await call_tool(params.name, params.arguments))

    if SDK2:
        server.add_request_handler("tools/list", types.PaginatedRequestParams, list_tools)
        server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool_of_sdk2)
    else:
        server.list_tools()(lambda: list_tools())
        server.call_tool()(call_tool)
    return server


def watched(server, events):
    return instrument(server, emit=events.append, mistakes=True)


def build(kind, events=None):
    """Return a high-level server, which is instrumented only if `events` is given."""
    outer = inner = high_level(kind)
    if kind.startswith("mounted"):
        outer = sdk(kind).FastMCP("parent")
        outer.mount(inner)
    if events is not None:
        watched(inner if kind == "mounted child" else outer, events)
    return outer


def answers(server, *calls, lists=False):
    """Make each call of a tool with its arguments, and return what the client got."""
    return asyncio.run(_answers(server, calls, lists))


async def _answers(server, calls, lists):
    if type(server).__module__.startswith("fastmcp"):
        async with sdk("fastmcp").Client(server) as client:
            return [await _answer(client.call_tool_mcp(*call)) for call in calls]
    inner = getattr(server, "_lowlevel_server", getattr(server, "_mcp_server", server))
    async with (
        create_client_server_memory_streams() as (client_streams, server_streams),
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(inner.run, *server_streams, inner.create_initialization_options())
        async with mcp.ClientSession(*client_streams) as client:
            await client.initialize()
            if lists:
                await client.list_tools()
            results = [await _answer(client.call_tool(*call)) for call in calls]
        tasks.cancel_scope.cancel()
    return results


async def _answer(call):
    try:
        return (await call).model_dump(by_alias=True)
    except Exception as error:
        return repr(error)


def verdict(event):
    keys = ("tool_outcome", "tool_mistake", "tool_mistake_name", "tool_error")
    return " ".join(event[key] for key in keys)
