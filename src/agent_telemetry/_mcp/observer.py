"""What happens around each request, whichever SDK serves it."""

from collections.abc import Awaitable, Callable
from typing import Any

from .. import _state
from .._callers.binding import CallerBlock
from .._callers.caller import Caller
from .._guard import guard
from .._outputs.sink import Sink
from ..http._identify import identify_caller
from ..http._wire import DEFAULT_PREFIX
from .messages import field, unwrapped
from .recent_callers import recent_caller
from .tool_call import ToolCall
from .tools import KnownTools


class Observer:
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
        """`await handler(argument)`, for the request of which `context` is the SDK's record."""
        caller = call = None
        with guard:
            caller = self._caller(context, method, params)
            opted_out = context.request is None and _state.active.do_not_track
            if method == "tools/call" and self.emit is not None and not opted_out:
                call = ToolCall(field(params, "name"), self.tools, caller, self.emit)
        with CallerBlock(caller):
            try:
                result = await handler(argument)
            except BaseException as error:
                if call is not None:
                    with guard:
                        call.raised(error)
                raise
            with guard:
                if call is not None:
                    call.returned(unwrapped(result))
                elif method == "tools/list":
                    self.tools.note_listing(unwrapped(result))
            return result

    def _caller(self, context: Any, method: object, params: object) -> Caller:
        # The session learns who the client is only once `initialize` has been answered.
        greeting = params if method == "initialize" else context.session.client_params
        client = field(greeting, "clientInfo", "client_info")
        by_headers = None
        if context.request is not None:  # Stdio has no HTTP request.
            headers = getattr(context.request, "headers", {})
            by_headers = identify_caller(headers, header_prefix=self.header_prefix)
        return recent_caller(field(client, "name"), field(client, "version"), by_headers)
