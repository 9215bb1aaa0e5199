"""Instrumenting each MCP server as it is made.

The program's own `instrument` then finds the server's observer in place, and gives it its options.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from .._callers.caller import Caller
from .._callers.identify import identify_caller
from .._callers.wire import DEFAULT_PREFIX
from .._guard import guard
from ..http._server.reception import Reception
from ..mcp._observer import Observer
from ..mcp._relays import is_within_a_request
from ..mcp._servers import observer_of
from ..mcp._visits import Visit
from .claims import CLAIM
from .patching import Method, patch_on_import


def install() -> None:
    patch_on_import("mcp.server.lowlevel.server", "Server.__init__", _low_level)
    patch_on_import("fastmcp.server.server", "FastMCP.__init__", _fastmcp)


def _low_level(init: Method) -> Method:
    def construct(self: Any, /, *arguments: Any, **options: Any) -> None:
        init(self, *arguments, **options)
        # fastmcp's subclass has yet to put in the middleware that opens its spans.
        if not type(self).__module__.startswith("fastmcp."):
            _observe(self)

    return construct


def _fastmcp(init: Method) -> Method:
    def construct(self: Any, /, *arguments: Any, **options: Any) -> None:
        init(self, *arguments, **options)
        _observe(self)

    return construct


def _observe(server: object) -> None:
    with guard("instrumenting an MCP server"):
        observer_of(server, automatic=_YieldingObserver())


class _YieldingObserver(Observer):
    """Gives way to a header prefix that the program has set somewhere else."""

    def serve(  # type: ignore[override]  # It hands on the coroutine, which saves one.
        self,
        context: Any,
        method: object,
        params: object,
        handler: Callable[[Any], Awaitable[Any]],
        argument: object,
        may_be_remote: Callable[[], bool] = is_within_a_request,
        outer: Visit | None = None,
    ) -> Awaitable[Any]:
        # A mounted server takes its caller from the outer one, but not if that has only defaults.
        if outer and self.header_prefix != DEFAULT_PREFIX and _has_only_defaults(outer):
            outer = None
        return super().serve(context, method, params, handler, argument, may_be_remote, outer)

    def _caller_by_headers(self, http: Any, may_be_remote: Callable[[], bool]) -> Caller | None:
        own = getattr(http, "scope", {}).get(CLAIM)
        if isinstance(own, Reception) and self.header_prefix == DEFAULT_PREFIX:
            prefix = own.names.agent.removesuffix("-client-agent")
            return identify_caller(http.headers, header_prefix=prefix)
        return super()._caller_by_headers(http, may_be_remote)


def _has_only_defaults(visit: Any) -> bool:
    is_plain = visit._observer.header_prefix == DEFAULT_PREFIX and visit._emit is None
    return is_plain and (visit._outer is None or _has_only_defaults(visit._outer))
