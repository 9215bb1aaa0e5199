"""Names the agent that calls an MCP server, in all the telemetry of its handlers."""

from typing import TypeVar

from ._mcp.servers import observer_of
from ._outputs.sink import Sink, check_sink
from .http._wire import DEFAULT_PREFIX, check_prefix

__all__ = ["instrument"]

_Server = TypeVar("_Server")


def instrument(
    server: _Server, *, emit: Sink | None = None, header_prefix: str = DEFAULT_PREFIX
) -> _Server:
    """Bind the caller for each request to a server of the official SDK or of fastmcp.

    `emit` gets one `tool_finished` dict for each tool call. A second call on the same server adds
    no second hook: it only replaces the options that it gives.
    """
    check_prefix(header_prefix)
    sink = None if emit is None else check_sink(emit)
    observer = observer_of(server)
    if sink is not None:
        observer.emit = sink
    if header_prefix != DEFAULT_PREFIX:
        observer.header_prefix = header_prefix
    return server
