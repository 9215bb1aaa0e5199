"""An MCP server with one tool: `auto_mcp.py KIND ARRANGEMENT [PORT]`."""

import sys

import uvicorn
from auto_signals import work, write


def act() -> str:
    work()
    return "done"


def make(kind):
    if kind == "fastmcp":
        from fastmcp import FastMCP as Server
    else:
        try:
            from mcp.server.mcpserver import MCPServer as Server
        except ImportError:  # mcp 1.
            from mcp.server.fastmcp import FastMCP as Server
    return Server("shop")


def main(kind, arrangement, port=None):
    server = make(kind)
    server.tool()(act)
    if arrangement in ("instrument", "mounted"):
        from agent_telemetry.mcp import instrument

        instrument(server, header_prefix="Acme", emit=lambda event: write(event=event))
    if arrangement == "mounted":
        inner, server = server, make(kind)
        server.mount(inner)
    if port is None:
        return server.run(**({"show_banner": False} if kind == "fastmcp" else {}))
    app = server.http_app() if kind == "fastmcp" else server.streamable_http_app()
    if arrangement == "middleware":
        from agent_telemetry.http.asgi import CallerMiddleware

        app = CallerMiddleware(app, header_prefix="Acme")
    return uvicorn.run(app, port=int(port))


main(*sys.argv[1:])
