"""Instruments each MCP server as soon as it is made, under `opentelemetry-instrument`.

If the program also calls `instrument`, that call sets its options on the Observer attached here.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from .._callers.caller import Caller
from .._callers.identify import identify_caller
from .._callers.wire import DEFAULT_PREFIX
from .._guard import guard
from ..http._server.observer import RequestObserver
from ..mcp._instrument import attach_observer
from ..mcp._observer import Handler, Observer, Visit, is_within_a_request
from .ownership import OWNER_KEY
from .patching import Method, patch_on_import


def install() -> None:
    """Patch the constructors of the MCP server classes, whenever their modules are imported."""
    patch_on_import("mcp.server.lowlevel.server", "Server.__init__", _wrap_low_level_init)
    patch_on_import("fastmcp.server.server", "FastMCP.__init__", _wrap_fastmcp_init)


def _wrap_low_level_init(init: Method) -> Method:
    """Return a constructor for the low-level server that also instruments the new server."""

    def construct(self: Any, /, *arguments: Any, **options: Any) -> None:
        init(self, *arguments, **options)
        # fastmcp's subclass has not yet added the middleware that opens its spans, so we leave that
        # subclass to `_wrap_fastmcp_init`.
        if not type(self).__module__.startswith("fastmcp."):
            _instrument(self)

    return construct


def _wrap_fastmcp_init(init: Method) -> Method:
    """Return a constructor for fastmcp's server that also instruments the new server."""

    def construct(self: Any, /, *arguments: Any, **options: Any) -> None:
        init(self, *arguments, **options)
        _instrument(self)

    return construct


def _instrument(server: object) -> None:
    with guard("instrumenting an MCP server"):
        attach_observer(server, automatic=_AutomaticObserver())


class _AutomaticObserver(Observer):
    """An Observer that defers to a header prefix from the program's middleware or inner server."""

    def serve(  # type: ignore[override]  # Not being async saves a coroutine.
        self,
        context: Any,
        method: object,
        params: object,
        handler: Handler,
        argument: object,
        may_be_remote: Callable[[], bool] = is_within_a_request,
        outer: Visit | None = None,
    ) -> Awaitable[Any]:
        # A mounted server normally takes its caller from the outer server. If the program gave
        # options only to the mounted server, the mounted server's header prefix counts instead.
        if outer and self.header_prefix != DEFAULT_PREFIX and _has_only_defaults(outer):
            outer = None
        return super().serve(context, method, params, handler, argument, may_be_remote, outer)

    def _caller_by_headers(self, http: Any, may_be_remote: Callable[[], bool]) -> Caller | None:
        """Read the headers with the prefix of the program's middleware, unless we have our own."""
        own = getattr(http, "scope", {}).get(OWNER_KEY)
        if isinstance(own, RequestObserver) and self.header_prefix == DEFAULT_PREFIX:
            return identify_caller(http.headers, header_prefix=own.header_prefix)
        return super()._caller_by_headers(http, may_be_remote)


def _has_only_defaults(visit: Visit) -> bool:
    """Whether the program gave no option to any server that the request has reached so far."""
    is_default = visit.observer.header_prefix == DEFAULT_PREFIX and visit.emit is None
    return is_default and (visit.outer is None or _has_only_defaults(visit.outer))
