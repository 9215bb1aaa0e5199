"""One request to an ASGI application."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from ..._callers.caller import serving, unbind
from ..._callers.labels import remember_failure, tag_span
from ..._guard import guard
from . import litestar_routes, starlette_routes
from .asgi_bindings import CallBinding, FailureBinding
from .counting import Sender
from .reception import CLIENT_LEFT, Reception

Application = Callable[[Any, Any, Any], Awaitable[None]]
Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_BODIES = ("http.response.body", "http.response.pathsend", "http.response.zerocopysend")


async def serve(
    app: Application, reception: Reception, scope: Scope, receive: Receive, send: Send
) -> None:
    sender, started = reception.identify_asgi(scope.get("headers", ())), time.perf_counter()
    tagged = tag_span(sender.caller)
    status: int | None = None  # The response's, once it has begun.
    client_left = is_counted = False

    # In `receive` and `send`, a server resumes reading, and the callback that it schedules
    # keeps a copy of the context. The connection's next request starts from that copy.
    # So these calls get a binding that holds only while they run.
    async def watch_receive() -> Message:
        nonlocal client_left
        token = serving.set(binding := CallBinding(sender.caller))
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
                    tag_span(sender.caller)
                answer = CLIENT_LEFT if client_left else message.get("status")
                await send(message)  # It writes the access line, which needs the caller.
                status = answer
                return
            token = serving.set(binding := CallBinding(sender.caller))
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
            _count(reception, scope, sender, started, status or 500)

    token = serving.set(sender.binding)
    try:
        await app(scope, watch_receive, watch_send)
    except BaseException as error:
        remember_failure(error, sender.caller)
        unbind(token)
        if isinstance(error, Exception):
            # The 500 handler and the server's lines for this request come after us.
            serving.set(FailureBinding(sender.caller, outer=serving.get()))
        raise
    else:
        unbind(token)
    finally:
        if not is_counted:  # Unless the client left, it got an error or a broken response.
            is_counted = True
            _count(
                reception, scope, sender, started, (status or CLIENT_LEFT) if client_left else 500
            )


def _count(reception: Reception, scope: Scope, sender: Sender, started: float, status: int) -> None:
    try:
        if reception.counter is not None and scope["type"] == "http":
            routes = litestar_routes if "litestar_app" in scope else starlette_routes
            template, path = routes.route_template(scope), scope["path"]
            if template is None:
                path = path.removeprefix(scope.get("app_root_path", scope.get("root_path", "")))
            reception.count(scope["method"], template, path, sender, status, started)
    except Exception as fault:
        guard.absorb(fault, "counting a request")
