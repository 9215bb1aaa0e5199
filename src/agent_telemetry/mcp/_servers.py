"""The kinds of server that we accept, and the low-level server that does the work in each."""

import sys
from typing import Any

from . import _sdk1, _sdk2
from ._hooks import require
from ._observer import Observer

_LOW_LEVEL = ("mcp.server.lowlevel.server", "Server")
_FASTMCP = ("fastmcp.server.server", "FastMCP")
# Each class, with the attribute that holds its low-level server.
_HIGH_LEVEL = {
    ("mcp.server.mcpserver", "MCPServer"): "_lowlevel_server",
    ("mcp.server.fastmcp", "FastMCP"): "_mcp_server",
    _FASTMCP: "_mcp_server",
}
_OBSERVER = "_agent_telemetry_observer"
_IS_AUTOMATIC = "_agent_telemetry_is_automatic"


def observer_of(server: object, automatic: Observer | None = None) -> Observer:
    """The server's one observer, which the first call hooks in.

    `automatic` is one for a server that was just made. The program may rearrange the server after
    that, so its own first call hooks the observer in afresh.
    """
    low_level = _low_level(server)
    observer: Observer | None = getattr(low_level, _OBSERVER, None)
    if observer is None or (automatic is None and getattr(low_level, _IS_AUTOMATIC)):
        if observer is not None:
            _unhook(low_level)
        observer = observer or automatic or Observer()
        sdk = _sdk1 if hasattr(low_level, "request_handlers") else _sdk2
        sdk.hook(low_level, observer)
        setattr(low_level, _OBSERVER, observer)
        setattr(low_level, _IS_AUTOMATIC, automatic is not None)
    if _is_a(server, *_FASTMCP):
        _hook_mounts(server, observer)
    observer.tools.look_in(server)
    observer.tools.look_in(low_level)
    return observer


def _unhook(low_level: Any) -> None:
    if hasattr(low_level, "request_handlers"):
        low_level.request_handlers = dict(low_level.request_handlers.items())
    else:
        low_level.middleware[:] = [
            each
            for each in low_level.middleware
            if getattr(each, "__module__", "") != _sdk2.__name__
        ]


def _hook_mounts(server: Any, observer: Observer) -> None:
    if not hasattr(server, "middleware"):  # Before fastmcp 2.9.
        return
    from ._mounts import ObserveWhenMounted

    if not any(isinstance(each, ObserveWhenMounted) for each in server.middleware):
        # It goes first, so that the host's middleware has the caller too. The list is a new one,
        # since early fastmcp 2 keeps the host's own, which other servers may share.
        server.middleware = [ObserveWhenMounted(observer), *server.middleware]


def _low_level(server: object) -> Any:
    if _is_a(server, *_LOW_LEVEL):
        return server
    for kind, attribute in _HIGH_LEVEL.items():
        if _is_a(server, *kind):
            inner = getattr(server, attribute, None)
            require(_is_a(inner, *_LOW_LEVEL), f"{kind[1]}.{attribute}")
            return inner
    given = f"the class {server.__name__}" if isinstance(server, type) else type(server).__name__
    raise TypeError(
        "server must be an MCPServer, a FastMCP or a low-level Server of the mcp package "
        f"(1.2 or later), or a FastMCP of the fastmcp package, not {given}"
    )


def _is_a(server: object, module: str, name: str) -> bool:
    """A module that is not loaded has no instances, so this need import nothing."""
    loaded = sys.modules.get(module)
    return isinstance(server, getattr(loaded, name, ()))
