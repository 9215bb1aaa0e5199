"""The second hook in fastmcp, whose mounted servers get requests past their low-level server.

This imports fastmcp, so it is loaded only for one of its servers.
"""

import functools
from typing import Any

from fastmcp.server.middleware import Middleware

from .._guard import guard
from ._observer import Observer
from ._visits import visiting


class ObserveWhenMounted(Middleware):
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def __call__(self, context: Any, call_next: Any) -> Any:
        """Hands on the next one's awaitable, which saves a coroutine."""
        try:
            request = _request_of(context)
            outer = visiting.get()
            if request is not None and outer is not None and outer.session is not request.session:
                outer = None  # That request came to a proxy, which has made this one.
            if request is not None and not (outer and outer.has_reached(self._observer)):
                method, params = context.method, context.message
                may_be_remote = functools.partial(_is_off_stdio, context.fastmcp_context)
                return self._observer.serve(
                    request, method, params, call_next, context, may_be_remote, outer
                )
        except Exception as fault:
            guard.absorb(fault, "following an MCP request into a mounted server")
        return call_next(context)


def _is_off_stdio(fastmcp_context: object) -> bool:
    """This far in, a proxy cannot be told from another client in memory. fastmcp 2 does not say."""
    return getattr(fastmcp_context, "transport", None) != "stdio"


def _request_of(context: Any) -> Any:
    """None if the host itself calls the server, outside any request."""
    if context.method == "initialize" or context.type != "request":  # Never passed to a mount.
        return None
    try:
        return getattr(context.fastmcp_context, "request_context", None)
    except ValueError:  # How early releases of fastmcp 2 say so.
        return None
