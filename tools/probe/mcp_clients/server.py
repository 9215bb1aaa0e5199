"""The MCP server that agents connect to: `server.py TRANSPORT LOG [PORT]`. It logs who called."""

import json
import sys
from pathlib import Path
from typing import Any

import anyio
import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

import agent_telemetry
from agent_telemetry.http import current_caller
from agent_telemetry.mcp import instrument


def build(transport: str, log: Path) -> Server:
    def note(context: Any) -> None:
        caller, client = current_caller(), context.session.client_params
        sighting = {
            "transport": transport,
            "agent": caller.agent,
            "operator": caller.operator,
            "version": caller.version,
            "client_name": client and client.client_info.name,
            "client_version": client and client.client_info.version,
            "user_agent": context.request.headers.get("user-agent") if context.request else None,
            "own_agent": agent_telemetry.current().agent,
        }
        with log.open("a") as lines:
            lines.write(json.dumps(sighting) + "\n")

    async def list_tools(context: Any, _: object) -> types.ListToolsResult:
        note(context)
        schema = {"type": "object", "properties": {}}
        tool = types.Tool(name=f"greet_{transport}", description="Say hello", input_schema=schema)
        return types.ListToolsResult(tools=[tool])

    return instrument(Server("witness", version="1", on_list_tools=list_tools))


async def serve_stdio(server: Server) -> None:
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    witness = build(sys.argv[1], Path(sys.argv[2]))
    if sys.argv[1] == "http":
        uvicorn.run(witness.streamable_http_app(), port=int(sys.argv[3]), log_level="warning")
    else:
        anyio.run(serve_stdio, witness)
