"""An MCP server that knows which agent calls it. Needs `mcp>=2.4.1`.

python examples/mcp_server.py                    # simulated clients call it, and it exits
python examples/mcp_server.py stdio              # the command to give a real agent
python examples/mcp_server.py streamable-http    # at http://127.0.0.1:8000/mcp
"""

import asyncio
import logging
import sys

from mcp import Client
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Implementation

from agent_telemetry import AgentFilter
from agent_telemetry.mcp import instrument

handler = logging.StreamHandler()  # To stderr, since on stdio the protocol owns stdout.
handler.addFilter(AgentFilter(caller=True))
logging.basicConfig(
    level=logging.INFO, format="caller=%(ai_agent_caller_name)s %(message)s", handlers=[handler]
)
log = logging.getLogger("deploys")

server = instrument(MCPServer("deploys"), emit=log.info, mistakes=True)
RELEASES = {"shop": "v42", "blog": "v7"}


@server.tool()
def release(app: str) -> str:
    """Return the release that is live for an app."""
    log.info("looking up %s", app)
    if app not in RELEASES:
        raise ToolError("no such app")
    return RELEASES[app]


async def simulate_clients() -> None:
    # The first client guesses an argument, which the SDK drops. The second asks for a missing app.
    calls = {"codex-mcp-client": {"app": "shop", "limit": 5}, "claude-code": {"app": "wiki"}}
    for name, arguments in calls.items():
        async with Client(server, client_info=Implementation(name=name, version="1.0")) as client:
            await client.call_tool("release", arguments)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run(sys.argv[1])
    else:
        log.info("two simulated clients call the server")
        asyncio.run(simulate_clients())
