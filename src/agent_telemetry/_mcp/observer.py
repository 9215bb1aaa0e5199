"""What happens around each request, whichever SDK serves it."""

from collections.abc import Awaitable, Callable
from typing import Any

from .. import _state
from .._callers.caller import Caller
from .._callers.failures import remember_failure
from .._callers.serving import Binding, serving, unbind
from .._guard import guard
from .._outputs.sink import Sink
from ..http._identify import identify_caller
from ..http._wire import DEFAULT_PREFIX
from .clients import caller_of_client
from .messages import client_name_and_version, field
from .tool_call import ToolCall
from .tools import KnownTools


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
    ) -> Any:
        """`await handler(argument)`, for the request of which `context` is the SDK's record.

        This runs for every request, so it uses `try`, which is free, and no context manager.
        """
        caller = call = None
        try:
            caller = self._caller(context, method, params)
            opted_out = context.request is None and _state.active.do_not_track
            if method == "tools/call" and self.emit is not None and not opted_out:
                call = ToolCall(field(params, "name"), self.tools, caller, self.emit)
        except Exception as fault:
            guard.absorb(fault)
        token = serving.set(Binding(caller))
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
            unbind(token)

    def _caller(self, context: Any, method: object, params: object) -> Caller:
        # The session learns who the client is only once `initialize` has been answered.
        greeting = params if method == "initialize" else context.session.client_params
        name, version = client_name_and_version(greeting)
        by_headers = None
        if context.request is not None:  # Stdio has no HTTP request.
            headers = getattr(context.request, "headers", {})
            by_headers = identify_caller(headers, header_prefix=self.header_prefix)
        return caller_of_client(name, version, by_headers)
