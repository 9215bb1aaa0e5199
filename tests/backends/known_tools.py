"""Known calls to an instrumented MCP server. It writes tools.jsonl, and spans to a Zipkin URL."""

import json
import sys

import anyio
from mcp import Client
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, Implementation
from opentelemetry import trace
from opentelemetry.exporter.zipkin.json import ZipkinExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from agent_telemetry.mcp import instrument

# By each client's name, the tools that it calls and how each call ends.
CALLS = {
    "codex-mcp-client": ["deploy", "deploy", "deploy raise", "deploy refuse", "status", "deplyo"],
    "claude-code": ["deploy", "deploy raise", "deploy hang", "status"],
    "unheard-of": ["status"],
}
server = MCPServer("deployer")


@server.tool()
async def deploy(ending: str = "") -> CallToolResult:
    if ending == "raise":
        raise RuntimeError
    if ending == "hang":
        waiting.cancel()
        await anyio.sleep_forever()
    return CallToolResult(content=[], is_error=ending == "refuse")


@server.tool()
def status() -> str:
    return "running"


def write_event(event):
    with open("tools.jsonl", "a", encoding="utf-8") as file:
        print(json.dumps(event), file=file)


async def main():
    global waiting
    for name, calls in CALLS.items():
        async with Client(server, client_info=Implementation(name=name, version="1.0")) as client:
            for call in calls:
                tool, _, ending = call.partition(" ")
                with anyio.CancelScope() as waiting:
                    await client.call_tool(tool, {"ending": ending} if ending else {})


if __name__ == "__main__":
    provider = TracerProvider(resource=Resource({"service.name": "deployer"}))
    for endpoint in sys.argv[1:]:
        provider.add_span_processor(SimpleSpanProcessor(ZipkinExporter(endpoint=endpoint)))
    trace.set_tracer_provider(provider)
    instrument(server, emit=write_event, mistakes=True)
    anyio.run(main)
