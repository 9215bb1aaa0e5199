"""The other first hop, which an agent starts as an MCP server on stdio."""

import os

import requests
from logs import json_logger
from mcp.server import MCPServer

from agent_telemetry import AgentFilter, http, mcp

log = json_logger("mcp_server")
log.addFilter(AgentFilter(caller=True, conversation=True))
api = http.instrument(requests.Session(), hosts=["127.0.0.1"], forward=True, conversation=True)
server = mcp.instrument(MCPServer("apps"))


@server.tool()
def delete(name: str) -> str:
    """Delete an app."""
    log.info("asked to delete %s", name)
    api.delete(f"{os.environ['HOPS_API']}/apps", params={"name": name}).raise_for_status()
    return f"deleted {name}"


server.run()
