"""What happens around each request, whichever SDK serves it."""

from collections.abc import Awaitable, Callable
from typing import Any

from .._callers.caller import Binding, Caller, current_caller, in_conversation, serving, unbind
from .._callers.identify import identify_caller
from .._callers.labels import remember_failure
from .._callers.wire import DEFAULT_PREFIX, header_names
from .._detection import state
from .._guard import guard
from .._runs.sink import Sink
from ._clients import caller_of_client
from ._conversations import conversation_of
from ._messages import client_name_and_version, field
from ._relays import is_within_a_request
from ._tool_call import ToolCall
from ._tools import KnownTools
from ._visits import Visit, visiting

_PRODUCT_HEADER = header_names(DEFAULT_PREFIX).anthropic_client


class Observer:
    """Binds the caller of each request to one server, and reports its tool calls."""

    def __init__(self) -> None:
        self.emit: Sink | None = None
        self.header_prefix = DEFAULT_PREFIX
        self.tools = KnownTools()

    async def serve(
        self,
        context: Any,
        method: object,
        params: object,
        handler: Callable[[Any], Awaitable[Any]],
        argument: object,
        may_be_remote: Callable[[], bool] = is_within_a_request,
        outer: Visit | None = None,
    ) -> Any:
        """`await handler(argument)`, for the request of which `context` is the SDK's record.

        `may_be_remote` says if a client with no HTTP request may yet be other than our parent.
        `outer` is given if this server is mounted in an instrumented one, which named the caller.

        This runs for every request, so it uses `try`, which is free, and no context manager.
        """
        caller = call = visit = None
        try:
            visit = Visit(context.session, self, self.emit, outer)
            http = getattr(context, "request", None)  # Stdio has none, nor has an old SDK.
            if outer is None:
                by_headers = self._caller_by_headers(http, may_be_remote)
                caller = _caller(context, method, params, by_headers)
            else:
                caller = current_caller()
            if method == "tools/call" and self.emit is not None and caller is not None:
                opted_out = http is None and state.current().do_not_track
                if not opted_out and not (outer and outer.reports_to(self.emit)):
                    call = ToolCall(field(params, "name"), self.tools, caller, self.emit)
        except Exception as fault:
            guard.absorb(fault, "naming an MCP caller")
        token, visit_token = serving.set(Binding(caller)), visiting.set(visit)
        try:
            result = await handler(argument)
        except BaseException as error:
            remember_failure(error, caller)  # The SDK writes its error line after us.
            if call is not None:
                call.finish(error=error)
            raise
        else:
            if call is not None:
                call.finish(result)
            elif method == "tools/list":
                self.tools.note_listing(result)
            return result
        finally:
            if unbind(token):
                visiting.reset(visit_token)

    def _caller_by_headers(self, http: object, may_be_remote: Callable[[], bool]) -> Caller | None:
        """None only for a client that this process's agent may stand in for."""
        if http is None and not may_be_remote():
            return None
        return identify_caller(getattr(http, "headers", {}), header_prefix=self.header_prefix)


def _caller(context: Any, method: object, params: object, by_headers: Caller | None) -> Caller:
    # The session learns who the client is only once `initialize` has been answered.
    greeting = params if method == "initialize" else context.session.client_params
    name, version = client_name_and_version(greeting)
    headers = getattr(getattr(context, "request", None), "headers", {})
    caller = caller_of_client(name, version, by_headers, headers.get(_PRODUCT_HEADER))
    if caller.agent is None:
        return caller
    conversation = conversation_of(caller.agent, context, params, by_headers)
    return caller if conversation is None else in_conversation(caller, conversation)
