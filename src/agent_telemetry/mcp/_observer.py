"""Binds the caller during each MCP request and reports tool calls, whichever SDK serves them."""

import sys
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from types import BuiltinMethodType, MethodType
from typing import Any

from .._callers.caller import Binding, Caller, current_caller, serving, unbind
from .._callers.identify import identify_caller
from .._callers.labels import remember_failure
from .._callers.wire import DEFAULT_PREFIX
from .._detection import state
from .._guard import guard
from .._runs.sink import Sink
from ._client_name import caller_of_request
from ._messages import field
from ._mistakes import Attempt, Mistakes
from ._tool_calls import KnownTools, ToolCall

Handler = Callable[[Any], Awaitable[Any]]


class Visit:
    """A record that a request has reached one instrumented server.

    A request reaches several servers when one is mounted in another. `outer` is then the Visit to
    the server that passed the request on.
    """

    def __init__(self, session: object, observer: "Observer", outer: "Visit | None") -> None:
        self.session, self.observer, self.outer = session, observer, outer
        self.emit = observer.emit
        self.attempt: Attempt | None = None  # Set for a tool call, with `mistakes=True`.

    def has_reached(self, observer: "Observer") -> bool:
        """Whether this Observer has already seen the request, here or in an outer server."""
        return observer is self.observer or bool(self.outer and self.outer.has_reached(observer))

    def reports_to(self, emit: Sink) -> bool:
        """Whether this server or an outer server already reports the request to this `emit`."""
        return _is_same_sink(emit, self.emit) or bool(self.outer and self.outer.reports_to(emit))


current_visit: ContextVar[Visit | None] = ContextVar("agent_telemetry.mcp.visit", default=None)


def _is_same_sink(emit: Sink, other: Sink | None) -> bool:
    # Methods are compared with `==`, because each mention of `events.append` makes a new object.
    # Other sinks are compared with `is`, because two different sinks may be equal.
    return emit == other if isinstance(emit, MethodType | BuiltinMethodType) else emit is other


def is_within_a_request() -> bool:
    """Whether a new request arrived during another one, as a request from a proxy in memory does.

    This tells such a proxy from a client on stdio, since neither makes an HTTP request. A session
    in memory inherits the context variables of the request that opened it, so call this before the
    new request sets its own. The inherited variables cannot name the caller, because a proxy may
    reuse the session for its other clients.
    """
    if current_visit.get() is not None:
        return True
    in_fastmcp = getattr(sys.modules.get("fastmcp.server.context"), "_current_context", None)
    return in_fastmcp is not None and in_fastmcp.get(None) is not None


class Observer:
    """Binds the caller of each request to one server, and reports the server's tool calls."""

    def __init__(self) -> None:
        self.emit: Sink | None = None
        self.header_prefix = DEFAULT_PREFIX
        self.tools = KnownTools()
        self.mistakes: Mistakes | None = None

    async def serve(
        self,
        context: Any,
        method: object,
        params: object,
        handler: Handler,
        argument: object,
        may_be_remote: Callable[[], bool] = is_within_a_request,
        outer: Visit | None = None,
    ) -> Any:
        """Await `handler(argument)` with the caller bound, and report the call if it is a tool's.

        `context` is the SDK's record of the request. For a request with no HTTP headers,
        `may_be_remote` says whether the client might not be the program that started this process.
        `outer` is given when an instrumented server has passed the request on to this mounted
        server, and so has already named the caller.
        """
        caller = call = visit = None
        try:  # This runs for every request, and `try` costs less than `with guard`.
            visit = Visit(context.session, self, outer)
            http = getattr(context, "request", None)  # None on stdio, and in an early SDK.
            opted_out = http is None and state.current().do_not_track
            if outer is None:
                by_headers = self._caller_by_headers(http, may_be_remote)
                caller = caller_of_request(context, method, params, by_headers, opted_out)
            else:
                caller = current_caller()
            emit = self.emit if method == "tools/call" and not opted_out else None
            if emit is not None and caller is not None and not (outer and outer.reports_to(emit)):
                name = field(params, "name")
                if self.mistakes is not None:
                    visit.attempt = Attempt(self.mistakes, name, params)
                call = ToolCall(name, self.tools, caller, emit, visit.attempt)
        except Exception as internal_error:
            guard.absorb(internal_error, "naming an MCP caller")
        token, visit_token = serving.set(Binding(caller)), current_visit.set(visit)
        try:
            result = await handler(argument)
        except BaseException as error:
            remember_failure(error, caller)  # The SDK logs the error after we unbind the caller.
            if call is not None:
                call.finish(error=error)
            raise
        else:
            if call is not None:
                call.finish(result)
            elif method == "tools/list":
                self.tools.add_listing(result)
                if self.mistakes is not None:
                    with guard("noting the arguments of tools"):
                        self.mistakes.add_listing(result)
            return result
        finally:
            if unbind(token):
                current_visit.reset(visit_token)

    def _caller_by_headers(self, http: object, may_be_remote: Callable[[], bool]) -> Caller | None:
        """Return the caller that the HTTP headers name, or None if the client is local."""
        if http is None and not may_be_remote():
            return None
        return identify_caller(getattr(http, "headers", {}), header_prefix=self.header_prefix)
