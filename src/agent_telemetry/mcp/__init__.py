"""Names the agent that calls an MCP server, in all the telemetry of its handlers."""

from typing import TypeVar

from .._callers.caller import Caller, current_caller
from .._callers.wire import DEFAULT_PREFIX, check_prefix
from .._runs.sink import Sink, check_sink
from ._servers import observer_of

__all__ = ["Caller", "current_caller", "instrument"]

_Server = TypeVar("_Server")


def instrument(
    server: _Server, *, emit: Sink | None = None, header_prefix: str = DEFAULT_PREFIX
) -> _Server:
    """Bind the caller for each request to an MCP server, on any transport.

    A second call on the same server adds no second hook: it only replaces the options that it
    gives.

    Args:
        server: A server of the official SDK, high or low level, or of fastmcp.
        emit: Your function, which gets one `tool_finished` dict for each tool call. It runs in the
            event loop, and cannot be async.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Returns:
        The same server.

    Raises:
        TypeError: If `server` is no such server, or `emit` is async or not callable.
        ValueError: If `header_prefix` cannot start a header's name.
        RuntimeError: If this release of the SDK lacks the hook that we use.
    """
    check_prefix(header_prefix)
    sink = None if emit is None else check_sink(emit)
    observer = observer_of(server)
    if sink is not None:
        observer.emit = sink
    if header_prefix != DEFAULT_PREFIX:
        observer.header_prefix = header_prefix
    return server
