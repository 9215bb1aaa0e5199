"""The fastmcp middleware that observes a server while it is mounted in another server.

Requests to a mounted server bypass its low-level server, so the hooks in `_sdk_hooks` miss them.
This module imports fastmcp, so we load the module only for a fastmcp server.
"""

import functools
from typing import Any

from fastmcp.server.middleware import Middleware

from .._guard import guard
from ._observer import Observer, current_visit


class ObserveWhenMounted(Middleware):
    """Passes a request to the server's Observer, unless the Observer has already seen it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    # This method is not async. It returns the next step's awaitable, which saves a coroutine.
    def __call__(self, context: Any, call_next: Any) -> Any:
        try:
            request = _request_context(context)
            outer = current_visit.get()
            if request is not None and outer is not None and outer.session is not request.session:
                outer = None  # The outer request went to a proxy, which made this new request.
            if request is not None and not (outer and outer.has_reached(self._observer)):
                method, params = context.method, context.message
                may_be_remote = functools.partial(_may_be_remote, context.fastmcp_context)
                return self._observer.serve(
                    request, method, params, call_next, context, may_be_remote, outer
                )
        except Exception as error:
            guard.absorb(error, "following an MCP request into a mounted server")
        return call_next(context)


def _may_be_remote(fastmcp_context: object) -> bool:
    """Whether the client may be remote, which we assume unless fastmcp reports stdio.

    A mounted server cannot tell a proxy from any other client in memory. fastmcp 2 reports no
    transport at all.
    """
    return getattr(fastmcp_context, "transport", None) != "stdio"


def _request_context(context: Any) -> Any:
    """Return the SDK's record of the current request, or None if there is no request to observe.

    There is no request when the host calls the server directly. fastmcp never passes `initialize`
    or a notification to a mounted server, so those give None too.
    """
    if context.method == "initialize" or context.type != "request":
        return None
    try:
        return getattr(context.fastmcp_context, "request_context", None)
    except ValueError:  # Early releases of fastmcp 2 raise this outside a request.
        return None
