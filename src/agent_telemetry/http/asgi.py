"""Middleware for ASGI applications, such as FastAPI's and Starlette's."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from .._callers.failures import remember_failure
from .._callers.serving import serving, unbind
from .._callers.spans import tag_span
from .._guard import guard
from ._asgi_bindings import CallBinding, FailureBinding
from ._counting import Counter, IdentifiedHeaders
from ._serving import CLIENT_LEFT, RequestReader
from ._starlette import route_template
from ._wire import DEFAULT_PREFIX

__all__ = ["CallerMiddleware"]

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_BODIES = ("http.response.body", "http.response.pathsend", "http.response.zerocopysend")


class CallerMiddleware:
    """Binds each request's caller, names it on the active span, and feeds `counter`."""

    def __init__(
        self,
        app: Callable[[Any, Any, Any], Awaitable[None]],
        *,
        counter: Counter | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> None:
        self.app = app
        self._reader = RequestReader(counter, header_prefix)
        self._places = {name.encode(): i for i, name in enumerate(self._reader.names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            await self.app(scope, receive, send)
            return
        headers, started = self._identify(scope), time.perf_counter()
        tagged = tag_span(headers.caller)
        status: int | None = None  # The response's, once it has begun.
        client_left = is_counted = False

        # In `receive` and `send`, a server resumes reading, and the callback that it schedules
        # keeps a copy of the context. The connection's next request starts from that copy.
        # So these calls get a binding that holds only while they run.
        async def watch_receive() -> Message:
            nonlocal client_left
            token = serving.set(binding := CallBinding(headers.caller))
            try:
                binding.call = receiving = receive()
                message = await receiving
            finally:
                unbind(token)
            client_left = client_left or message.get("type") == "http.disconnect"
            return message

        async def watch_send(message: Message) -> None:
            nonlocal status, client_left, is_counted
            kind = message.get("type")
            try:
                if kind == "http.response.start":
                    if not tagged:  # The span began inside this middleware.
                        tag_span(headers.caller)
                    answer = CLIENT_LEFT if client_left else message.get("status")
                    await send(message)  # It writes the access line, which needs the caller.
                    status = answer
                    return
                token = serving.set(binding := CallBinding(headers.caller))
                try:
                    binding.call = sending = send(message)
                    await sending
                finally:
                    unbind(token)
            except OSError:  # This is how a server says that the connection is closed.
                client_left = True
                raise
            # The client has it all. What the application does next, such as a background task,
            # is no part of this request.
            if kind in _BODIES and not message.get("more_body") and not is_counted:
                is_counted = True
                self._count(scope, headers, started, status or 500)

        token = serving.set(headers.binding)
        try:
            await self.app(scope, watch_receive, watch_send)
        except BaseException as error:
            remember_failure(error, headers.caller)
            unbind(token)
            if isinstance(error, Exception):
                # The 500 handler and the server's lines for this request come after us.
                serving.set(FailureBinding(headers.caller, outer=serving.get()))
            raise
        else:
            unbind(token)
        finally:
            if not is_counted:  # Unless the client left, it got an error or a broken response.
                is_counted = True
                self._count(
                    scope, headers, started, (status or CLIENT_LEFT) if client_left else 500
                )

    def _identify(self, scope: Scope) -> IdentifiedHeaders:
        values: list[bytes | None] = [None] * len(self._places)
        try:
            places = self._places
            for name, value in scope.get("headers", ()):
                place = places.get(name.lower())
                if place is not None and values[place] is None:  # The first of a repeat counts.
                    values[place] = value
        except Exception as fault:
            guard.absorb(fault, "reading a request's headers")
        return self._reader.identify(tuple(values))

    def _count(self, scope: Scope, headers: IdentifiedHeaders, started: float, status: int) -> None:
        counter = self._reader.counter
        try:
            if counter is not None and scope["type"] == "http":
                template, path = route_template(scope), scope["path"]
                if template is None:
                    path = path.removeprefix(scope.get("app_root_path", scope.get("root_path", "")))
                if self._reader.wants_duration:
                    headers = headers.finished(started)
                counter.observe(scope["method"], template, path, headers, status)
        except Exception as fault:
            guard.absorb(fault, "counting a request")
