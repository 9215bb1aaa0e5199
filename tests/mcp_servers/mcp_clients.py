"""The SDK's own client, on each transport, alike in mcp 1.x and 2.x."""

import contextlib
import os
import sys

import mcp
import mcp_shop
from mcp.client import streamable_http
from mcp.client.stdio import stdio_client
from mcp.shared._httpx_utils import create_mcp_http_client
from support import clean_env

ProtocolError = mcp.MCPError if mcp_shop.SDK2 else mcp.McpError


@contextlib.asynccontextmanager
async def over_http(url, headers=None):
    if not hasattr(streamable_http, "streamable_http_client"):
        async with streamable_http.streamablehttp_client(url, headers) as streams:
            yield streams[:2]
        return
    async with (
        create_mcp_http_client(headers) as client,
        streamable_http.streamable_http_client(url, http_client=client) as streams,
    ):
        yield streams[:2]


@contextlib.asynccontextmanager
async def over_stdio(kind, env):
    # fastmcp would look for a newer release of itself, to say so in its banner.
    env = clean_env({"FASTMCP_CHECK_FOR_UPDATES": "off", **env})
    arguments = [mcp_shop.__file__, kind, "stdio"]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=env)
    with open(os.devnull, "w") as errors:
        async with stdio_client(server, errors) as streams:
            yield streams


@contextlib.asynccontextmanager
async def connect(transport, name, handshake=True):
    """Connect a client with this name. Without a handshake, each request carries the name."""
    info = mcp.types.Implementation(name=name, version="1.2.3")
    if not handshake:
        async with mcp.Client(transport, client_info=info) as client:
            yield client
        return
    async with transport as streams, mcp.ClientSession(*streams, client_info=info) as session:
        await session.initialize()
        yield session


async def call(client, tool, note="note"):
    """Call a tool, and return the result's text, or `failed`."""
    try:
        result = (await client.call_tool(tool, {"note": note})).model_dump(by_alias=True)
    except ProtocolError:
        return "failed"
    return "failed" if result["isError"] else result["content"][0]["text"]
