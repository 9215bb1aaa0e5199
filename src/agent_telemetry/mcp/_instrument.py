"""`instrument`, which attaches an Observer to any kind of MCP server that we accept.

Each high-level server wraps a low-level server of the official SDK, which handles the requests.
The Observer is attached to that low-level server.
"""

import sys
from typing import Any, TypeVar

from .._callers.wire import DEFAULT_PREFIX, check_prefix
from .._runs.parsers.watch import package_of
from .._runs.sink import Sink, check_sink
from ._mistakes import Mistakes
from ._observer import Observer
from ._sdk_hooks import add_hook, remove_hook, require
from ._tool_hooks import add_tool_hooks

_Server = TypeVar("_Server")

# Classes are given by module and name, so that we import no SDK ourselves.
_LOW_LEVEL = ("mcp.server.lowlevel.server", "Server")
_FASTMCP = ("fastmcp.server.server", "FastMCP")
# Each high-level class, with the attribute that holds its low-level server.
_HIGH_LEVEL = {
    ("mcp.server.mcpserver", "MCPServer"): "_lowlevel_server",
    ("mcp.server.fastmcp", "FastMCP"): "_mcp_server",
    _FASTMCP: "_mcp_server",
}
# The attributes that we set on a low-level server.
_OBSERVER = "_agent_telemetry_observer"
_IS_AUTOMATIC = "_agent_telemetry_is_automatic"


def instrument(
    server: _Server,
    *,
    emit: Sink | None = None,
    mistakes: bool = False,
    header_prefix: str = DEFAULT_PREFIX,
) -> _Server:
    """Bind the caller for each request to an MCP server, on any transport.

    A second call on the same server adds no second hook. It only replaces the options that you
    pass to it.

    Args:
        server: A server of the official SDK, high or low level, or of fastmcp.
        emit: Your function, which gets one `tool_finished` dict for each tool call. It runs in the
            event loop, and cannot be async.
        mistakes: Whether each event also says what the client got wrong, such as an argument that
            the tool lacks. The event then has the class of the tool's exception too, and the
            caller's version and conversation.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Returns:
        The same server.

    Raises:
        TypeError: If `server` is not one of those servers, or `emit` is async, a generator or not
            callable.
        ValueError: If `header_prefix` cannot start a header's name, or `mistakes` is true and
            the server has no `emit`.
        RuntimeError: If this release of the SDK lacks the hook that we use.
    """
    check_prefix(header_prefix)
    sink = None if emit is None else check_sink(emit)
    earlier: Observer | None = getattr(_low_level(server), _OBSERVER, None)
    if mistakes and sink is None and (earlier is None or earlier.emit is None):
        raise ValueError("mistakes=True needs emit, the function that gets each tool call's event")
    observer = attach_observer(server)
    if mistakes:
        calling_package = package_of(sys._getframe(1).f_globals)
        observer.mistakes = observer.mistakes or Mistakes(calling_package)
        add_tool_hooks(server, _low_level(server), observer.mistakes)
    if sink is not None:
        observer.emit = sink
    if header_prefix != DEFAULT_PREFIX:
        observer.header_prefix = header_prefix
    return server


def attach_observer(server: object, automatic: Observer | None = None) -> Observer:
    """Attach an Observer to a server, unless the server has one, and return the Observer.

    `automatic` is the Observer that `opentelemetry-instrument` attaches as soon as a server is
    made. The program may change the server's middleware after that, so the program's first call
    to `instrument` removes our hook and adds it again.
    """
    low_level = _low_level(server)
    observer: Observer | None = getattr(low_level, _OBSERVER, None)
    if observer is None or (automatic is None and getattr(low_level, _IS_AUTOMATIC)):
        if observer is not None:
            remove_hook(low_level)
        observer = observer or automatic or Observer()
        add_hook(low_level, observer)
        setattr(low_level, _OBSERVER, observer)
        setattr(low_level, _IS_AUTOMATIC, automatic is not None)
    if _is_instance(server, *_FASTMCP):
        _add_mount_hook(server, observer)
    observer.tools.add_server(server)
    observer.tools.add_server(low_level)
    return observer


def _add_mount_hook(server: Any, observer: Observer) -> None:
    """Give a fastmcp server the middleware that sees its requests when the server is mounted."""
    if not hasattr(server, "middleware"):  # fastmcp has middleware only from 2.9.
        return
    from ._mounts import ObserveWhenMounted

    if not any(isinstance(each, ObserveWhenMounted) for each in server.middleware):
        # Our middleware goes first, so that the host's middleware has the caller too. We make a
        # new list because early fastmcp 2 keeps the host's list, which other servers may share.
        server.middleware = [ObserveWhenMounted(observer), *server.middleware]


def _low_level(server: object) -> Any:
    """Return the low-level server that handles a server's requests, or raise TypeError."""
    if _is_instance(server, *_LOW_LEVEL):
        return server
    for kind, attribute in _HIGH_LEVEL.items():
        if _is_instance(server, *kind):
            inner = getattr(server, attribute, None)
            require(_is_instance(inner, *_LOW_LEVEL), f"{kind[1]}.{attribute}")
            return inner
    given = f"the class {server.__name__}" if isinstance(server, type) else type(server).__name__
    raise TypeError(
        "server must be an MCPServer, a FastMCP or a low-level Server of the mcp package "
        f"(1.2 or later), or a FastMCP of the fastmcp package, not {given}"
    )


def _is_instance(server: object, module: str, name: str) -> bool:
    """Whether a server is an instance of the class with this module and name.

    The module is never imported, since a class that is not loaded can have no instances.
    """
    return isinstance(server, getattr(sys.modules.get(module), name, ()))
