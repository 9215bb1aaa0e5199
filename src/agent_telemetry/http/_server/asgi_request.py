"""Serving one request to an ASGI application."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from ..._callers.caller import Binding, Caller, serving, unbind
from ..._callers.labels import caller_of_failure, remember_failure, tag_span
from ..._guard import guard
from .observer import CLIENT_LEFT, RequestIdentity, RequestObserver
from .route_templates import litestar_template, starlette_template

Application = Callable[[Any, Any, Any], Awaitable[None]]
Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_BODIES = ("http.response.body", "http.response.pathsend", "http.response.zerocopysend")


async def serve(
    app: Application,
    observer: RequestObserver,
    identity: RequestIdentity,
    scope: Scope,
    receive: Receive,
    send: Send,
) -> None:
    """Run the application with the request's caller bound, and count the request once."""
    started = time.perf_counter()
    tagged = tag_span(identity._caller)
    status: int | None = None  # The response's status, once the response has begun.
    client_left = is_counted = False

    async def watch_receive() -> Message:
        nonlocal client_left
        token = serving.set(binding := _CallBinding(identity))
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
                    tag_span(identity._caller)
                answer = CLIENT_LEFT if client_left else message.get("status")
                await send(message)  # The server logs its access line here, with the caller.
                status = answer
                return
            token = serving.set(binding := _CallBinding(identity))
            try:
                binding.call = sending = send(message)
                await sending
            finally:
                unbind(token)
        except OSError:  # This is how a server says that the connection is closed.
            client_left = True
            raise
        # The client now has the whole response. What the application does next, such as a
        # background task, is no part of this request.
        if kind in _BODIES and not message.get("more_body") and not is_counted:
            is_counted = True
            _count(observer, identity, scope, started, status or 500)

    token = serving.set(identity)
    try:
        await app(scope, watch_receive, watch_send)
    except BaseException as error:
        remember_failure(error, identity.caller())
        unbind(token)
        if isinstance(error, Exception):
            # The 500 handler and the server's error line run after this middleware has returned.
            serving.set(_FailureBinding(identity.caller(), outer=serving.get()))
        raise
    else:
        unbind(token)
    finally:
        if not is_counted:  # The client left, or it got an error or a broken response.
            is_counted = True
            _count(
                observer, identity, scope, started, (status or CLIENT_LEFT) if client_left else 500
            )


def _count(
    observer: RequestObserver, identity: RequestIdentity, scope: Scope, started: float, status: int
) -> None:
    """Find the route of a finished HTTP request, and count it. A websocket is not counted."""
    try:
        if observer.counters and scope["type"] == "http":
            template_of = litestar_template if "litestar_app" in scope else starlette_template
            template, path = template_of(scope), scope["path"]
            if template is None:
                path = path.removeprefix(scope.get("app_root_path", scope.get("root_path", "")))
            observer.count(identity, scope["method"], template, path, status, started)
    except Exception as error:
        guard.absorb(error, "counting a request")


class _CallBinding(Binding):
    """A binding that gives the caller only while the coroutine in `call` is running.

    In `receive` and `send`, a server schedules a callback that keeps a copy of the context. The
    connection's next request starts from that copy, and must not inherit this request's caller.
    """

    call: object = None

    def __init__(self, identity: RequestIdentity) -> None:
        self._identity = identity

    def caller(self) -> Caller | None:
        return self._identity.caller() if getattr(self.call, "cr_running", False) else None


class _FailureBinding(Binding):
    """A binding that gives a failed request's caller while its exception is being handled."""

    def __init__(self, caller: Caller, outer: Binding) -> None:
        self._caller, self._thread = caller, threading.get_ident()
        self._outer: Binding = outer._outer if isinstance(outer, _FailureBinding) else outer

    def caller(self) -> Caller | None:
        # A 500 handler that is not async runs in a thread, which cannot see the exception.
        if threading.get_ident() != self._thread:
            return self._caller
        error, seen = sys.exc_info()[1], set()
        while error is not None and id(error) not in seen:  # The handler may raise in its turn.
            if (caller := caller_of_failure(error)) is not None:
                return caller
            seen.add(id(error))
            error = error.__context__
        return self._outer.caller()
